import { Lexer, type MarkedToken } from "marked";

/** The most text that is lexed at once. It bounds the cost of a frame, and of text made to be slow to parse. */
export const windowSize = 12_000;

const lex = (text: string) => Lexer.lex(text, { gfm: true, breaks: true }) as MarkedToken[];

export interface Part {
  tokens: MarkedToken[];
  /** Where the next part begins. */
  end: number;
  /** The head of a table that goes on in the next part. */
  carry?: string;
  /** False for the last part, which more text may change. */
  settled: boolean;
}

/** Lexes the part of `text` that follows `previous`. Parts end between blocks wherever a block fits in the window. */
export function nextPart(text: string, previous?: Part): Part {
  const start = previous?.end ?? 0;
  const carry = previous?.carry ?? "";
  const source = carry + text.slice(start, start + windowSize);
  const offset = start - carry.length;
  const tokens = lex(source);
  if (start + windowSize >= text.length) return { tokens, end: text.length, settled: false };

  const last = tokens.findLastIndex(({ type }) => type !== "space");
  const unfinished = tokens
    .slice(last)
    .map(({ raw }) => raw)
    .join("");
  if (last > 0 && source.endsWith(unfinished) && source.length - unfinished.length > carry.length) {
    return { tokens: tokens.slice(0, last), end: offset + source.length - unfinished.length, settled: true };
  }

  const fence = /^ {0,3}(`{3,}|~{3,})(.*)\n/.exec(source);
  if (fence) return fencedPart(text, start, fence);

  const cut = [source.lastIndexOf("\n"), source.lastIndexOf(" ")].find((at) => at > carry.length) ?? source.length - 1;
  const head = tokens[0]?.type === "table" ? /^.*\n.*\n/.exec(source)?.[0] : undefined;
  const fits = head && head.length < windowSize / 4;
  return { tokens: lex(source.slice(0, cut + 1)), end: offset + cut + 1, carry: fits ? head : "", settled: true };
}

/** Takes a code block of any length whole, which needs no lexing. */
function fencedPart(text: string, start: number, [opening, marks = "", lang = ""]: RegExpExecArray): Part {
  const closing = new RegExp(`^ {0,3}${marks}+[ \\t]*\\n`, "gm");
  closing.lastIndex = start + opening.length;
  const closed = closing.exec(text);
  const end = closed ? closing.lastIndex : text.length;
  const code = text.slice(start + opening.length, closed?.index).replace(new RegExp(`\\n(${marks}+)?$`), "");
  return {
    tokens: [{ type: "code", raw: text.slice(start, end), lang: lang.trim(), text: code }],
    end,
    settled: !!closed,
  };
}

/** Splits growing text into parts, lexing again only what may have changed. */
export class PartCache {
  #text = "";
  #parts: Part[] = [];

  /** Returns the parts so far, after lexing at most `budget` more. The last is unsettled once all are there. */
  update(source: string, budget: number): Part[] {
    const text = source.includes("\r") ? source.replace(/\r\n?/g, "\n") : source;
    if (text !== this.#text) {
      this.#parts = text.startsWith(this.#text) ? this.#parts.filter(({ settled }) => settled) : [];
      this.#text = text;
    }
    for (let left = budget; left > 0 && this.#parts.at(-1)?.settled !== false; left--) {
      this.#parts = [...this.#parts, nextPart(text, this.#parts.at(-1))];
    }
    return this.#parts;
  }
}
