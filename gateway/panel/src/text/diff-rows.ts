import { diffLines, diffWordsWithSpace } from "diff";

export interface Row {
  kind: "same" | "added" | "removed" | "gap";
  text: string;
  /** The line's number in the text that it belongs to. */
  line?: number;
  /** For a changed line: its text in pieces, of which every second one is what changed. */
  pieces?: string[];
}

export interface Comparison {
  added: number;
  removed: number;
  rows: Row[];
  /** Agents send whole files or fragments alike. Lines are numbered only when this is evidently no fragment. */
  numbered: boolean;
}

const context = 3;
/** Past this many changed lines, finding the shortest diff takes minutes; the old and new text are shown whole. */
const maxEditLength = 2000;

const linesOf = (text: string) => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []);

/** The line endings that a text uses: "LF", "CRLF", both or neither. */
const endingsOf = (text: string) =>
  [/(?<!\r)\n/.test(text) && "LF", text.includes("\r\n") && "CRLF"].filter(Boolean).join(" and ");

/** Says in words what the rows cannot show. */
function unseenChanges(before: string, after: string) {
  const [from, to] = [endingsOf(before), endingsOf(after)];
  const notes = from && to && from !== to ? [`Line endings change from ${from} to ${to}`] : [];
  if (before && after && before.endsWith("\n") !== after.endsWith("\n")) {
    notes.push(`The line break at the end is ${after.endsWith("\n") ? "added" : "removed"}`);
  }
  return notes.map((text): Row => ({ kind: "gap", text }));
}

export function compare(before: string, after: string): Comparison {
  // Between two texts that each mix line endings, only the rows can say which lines changed theirs.
  const stripTrailingCr = [before, after].some((text) => endingsOf(text) !== "LF and CRLF");
  const changes = diffLines(before, after, { maxEditLength, stripTrailingCr, ignoreNewlineAtEof: true }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  const result: Comparison = { added: 0, removed: 0, rows: unseenChanges(before, after), numbered: !before };
  let oldLine = 1;
  let newLine = 1;
  let removed: Row[] = [];
  for (const [index, change] of changes.entries()) {
    const kind = change.added ? "added" : change.removed ? "removed" : "same";
    const first = change.removed ? oldLine : newLine;
    let rows = linesOf(change.value).map((text, offset): Row => ({ kind, text, line: first + offset }));
    if (!change.added) oldLine += rows.length;
    if (!change.removed) newLine += rows.length;

    if (kind === "same") {
      const head = index === 0 ? 0 : context;
      const hidden = rows.length - head - (index === changes.length - 1 ? 0 : context);
      if (hidden > 1) {
        rows = rows.toSpliced(head, hidden, { kind: "gap", text: `${hidden.toLocaleString()} unchanged lines` });
        result.numbered = true;
      }
    } else {
      result[kind] += rows.length;
      if (kind === "added" && rows.length === removed.length && rows.length <= 20) markWords(removed, rows);
    }
    removed = kind === "removed" ? rows : [];
    for (const row of rows) result.rows.push(row);
  }
  return result;
}

function markWords(removed: Row[], added: Row[]) {
  for (const [index, before] of removed.entries()) {
    const after = added[index];
    const words =
      after && before.text.length < 500 && diffWordsWithSpace(before.text, after.text, { maxEditLength: 12 });
    if (!words) continue;
    const pieces = (side: "added" | "removed") =>
      words.flatMap((word) => (word[side] ? ["", word.value] : word.added || word.removed ? [] : [word.value, ""]));
    before.pieces = pieces("removed");
    after.pieces = pieces("added");
  }
}

/** Reads a unified diff, which some agents send in place of the two texts. */
export function patchRows(patch: string): Row[] {
  let inHunk = false;
  return linesOf(patch.trim()).map((text) => {
    if (/^(@@|diff |Index: )/.test(text)) inHunk = text.startsWith("@@");
    const kind = inHunk && ({ "+": "added", "-": "removed", " ": "same" } as const)[text.charAt(0) as "+" | "-" | " "];
    return kind ? { kind, text: text.slice(1) } : { kind: "gap", text };
  });
}
