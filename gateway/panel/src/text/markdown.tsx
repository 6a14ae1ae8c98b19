import { Image } from "lucide-preact";
import type { MarkedToken, Token, Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { memo } from "preact/compat";
import { useEffect, useRef, useState } from "preact/hooks";
import { SafeLink } from "../ui/controls";
import { CodeBlock } from "./code";
import { type Part, PartCache } from "./markdown-parts";
import { Picture } from "./picture";

/** Parts shown before the reader has to ask for more: about half a megabyte. */
const partsAtOnce = 40;
/** A burst of streamed characters is spread over frames, unless that would leave the reader far behind. */
const streamedPerFrame = 1000;
const longestBacklog = 100_000;

/**
 * Draws Markdown as elements, never as HTML: tags in the text stay text, and no image is fetched. A long text is
 * drawn a few parts a frame.
 */
export function Markdown({ text }: { text: string }) {
  const [cache] = useState(() => new PartCache());
  const [limit, setLimit] = useState(partsAtOnce);
  const [, redraw] = useState({});
  const reach = useRef(text.length);
  const backlog = text.length - reach.current;
  reach.current += backlog > longestBacklog ? backlog : Math.min(backlog, streamedPerFrame);
  const parts = cache.update(text.slice(0, reach.current), 2).slice(0, limit);
  const incomplete = parts.at(-1)?.settled;
  useEffect(() => {
    if (incomplete ? parts.length < limit : reach.current < text.length) redraw({});
  });
  return (
    <div class="markdown">
      {parts.map((part, index) => (
        <PartView key={index} part={part} />
      ))}
      {incomplete && parts.length === limit && (
        <button type="button" class="more" onClick={() => setLimit(limit + partsAtOnce)}>
          Show more of this message
        </button>
      )}
    </div>
  );
}

const PartView = memo(({ part }: { part: Part }) => {
  // A link's definition changes blocks whose own text is the same.
  const definitions = part.tokens.map((token) => (token.type === "def" ? token.raw : "")).join("");
  return (
    <div class={part.settled ? "part settled" : "part"}>
      {part.tokens.map((token, index) => (
        <BlockView key={index} token={token} definitions={definitions} />
      ))}
    </div>
  );
});

const BlockView = memo(
  ({ token }: { token: MarkedToken; definitions: string }) => draw(token),
  (a, b) => a.token.raw === b.token.raw && a.definitions === b.definitions,
);

const drawAll = (tokens: Token[] = []) => tokens.map((token) => draw(token as MarkedToken));

function draw(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "paragraph":
      return <p>{drawAll(token.tokens)}</p>;
    case "heading":
      return h(`h${Math.min(token.depth + 1, 6)}`, null, drawAll(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, drawAll(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "list":
      return token.ordered ? <ol start={token.start || 0}>{drawAll(token.items)}</ol> : <ul>{drawAll(token.items)}</ul>;
    case "list_item":
      return <li class={token.task ? "task" : undefined}>{drawAll(token.tokens)}</li>;
    case "checkbox":
      return <input type="checkbox" disabled checked={token.checked} aria-label={token.checked ? "Done" : "To do"} />;
    case "table":
      return drawTable(token);
    case "code":
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/)[0]} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      if (token.autolink) return <SafeLink href={token.href}>{token.text}</SafeLink>;
      return <SafeLink href={decodeEntities(token.href)}>{drawAll(token.tokens)}</SafeLink>;
    case "image":
      if (token.href.startsWith("data:image/")) return <Picture source={token.href} label={token.text || "Image"} />;
      return (
        <SafeLink href={decodeEntities(token.href)}>
          <Image class="inline-icon" />
          {token.text || "Image"}
        </SafeLink>
      );
    case "text":
      return token.tokens ? drawAll(token.tokens) : decodeEntities(token.text);
    case "escape":
      return token.text;
    case "html":
      if (token.block) return <p class="plain">{token.text.trimEnd()}</p>;
      return /^<br\s*\/?>$/i.test(token.text) ? <br /> : token.text;
    default:
      return null;
  }
}

function drawTable({ header, rows }: Tokens.Table) {
  const cells = (tag: "th" | "td", row: Tokens.TableCell[]) =>
    row.map((cell) => h(tag, { style: { textAlign: cell.align ?? "left" } }, drawAll(cell.tokens)));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide table scrolls, and must do so by keyboard
    <div class="table" tabIndex={0}>
      <table>
        <thead>
          <tr>{cells("th", header)}</tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>{cells("td", row)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

const entities = new Map<string, string>();

/** The browser knows every named entity. It is given only the name, never the text around it. */
function decodeEntities(text: string) {
  return text.replace(/&[a-z][a-z\d]{1,31};/gi, (entity) => {
    const decoded = entities.get(entity) ?? new DOMParser().parseFromString(entity, "text/html").body.textContent;
    entities.set(entity, decoded);
    return decoded;
  });
}
