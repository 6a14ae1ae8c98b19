import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { download } from "../ui/download";
import { count } from "../ui/format";
import { ansiSpans } from "./ansi";

const pageLength = 12_000;

/** Where a page begins: at a line's start, if there is one nearby. */
function boundary(text: string, page: number) {
  const at = page * pageLength;
  if (at <= 0 || at >= text.length) return Math.max(0, Math.min(at, text.length));
  return at + text.slice(at, at + 1000).indexOf("\n") + 1;
}

/**
 * Preformatted text of any size, with ANSI colours. A long one is shown a page at a time, from its end if it is a
 * command's output.
 */
export function Output({ text, fromEnd = false }: { text: string; fromEnd?: boolean }) {
  const [chosen, choose] = useState<number>();
  // The last page takes in the remainder, so it is never just a few characters.
  const pages = Math.max(1, Math.floor(text.length / pageLength));
  const page = Math.min(chosen ?? (fromEnd ? pages : 0), pages - 1);
  const shown = text.slice(boundary(text, page), page === pages - 1 ? undefined : boundary(text, page + 1));
  const spans = useMemo(() => ansiSpans(shown.trimEnd()), [shown]);

  const ref = useRef<HTMLPreElement>(null);
  const following = useRef(fromEnd);
  useLayoutEffect(() => {
    if (following.current && chosen === undefined) ref.current?.scrollTo(0, ref.current.scrollHeight);
  }, [shown, chosen]);
  const turnTo = (label: string, target: number) => (
    <button
      type="button"
      class="text-button"
      aria-disabled={target === page || target < 0 || target >= pages}
      onClick={() => {
        choose(Math.max(0, target));
        ref.current?.scrollTo(0, 0);
      }}
    >
      {label}
    </button>
  );

  return (
    <div class="output">
      <pre
        ref={ref}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and must do so by keyboard
        tabIndex={0}
        onScroll={({ currentTarget: box }) => {
          following.current = fromEnd && box.scrollHeight - box.scrollTop - box.clientHeight < 8;
        }}
      >
        {spans.map(({ text, style }, index) => (
          <span key={index} style={style}>
            {text}
          </span>
        ))}
      </pre>
      {pages > 1 && (
        <div class="pager">
          <span title={count(text.length, "character")}>
            Part {(page + 1).toLocaleString()} of {pages.toLocaleString()}
          </span>
          {turnTo("First", 0)}
          {turnTo("Previous", page - 1)}
          {turnTo("Next", page + 1)}
          {turnTo("Last", pages - 1)}
          <button type="button" class="text-button" onClick={() => download("output.txt", [text])}>
            Save all
          </button>
        </div>
      )}
    </div>
  );
}
