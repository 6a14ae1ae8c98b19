import { type Remote, wrap } from "comlink";
import { useState } from "preact/hooks";
import type { FileDiff } from "../protocol/types";
import { revealHidden } from "../ui/format";
import { useLoaded } from "../ui/hooks";
import type { DiffApi } from "./diff.worker";
import type { Row } from "./diff-rows";

const pageRows = 300;

let started: Remote<DiffApi> | undefined;
function worker() {
  started ??= wrap<DiffApi>(new Worker(new URL("./diff.worker.ts", import.meta.url), { type: "module" }));
  return started;
}

const compare = (diff: FileDiff, from: number, length: number) =>
  worker().compare(diff.oldText ?? "", diff.newText ?? "", from, length);

/** The lines added and removed by some diffs together. */
export function DiffStat({ diffs }: { diffs: FileDiff[] }) {
  const { value } = useLoaded(
    () => Promise.all(diffs.map((diff) => compare(diff, 0, 0))),
    [diffs.length, diffs[0], diffs.at(-1)],
  );
  if (!value) return null;
  const sum = (side: "added" | "removed") => value.reduce((total, counts) => total + counts[side], 0).toLocaleString();
  return (
    <span class="diff-stat">
      <span class="added">+{sum("added")}</span> <span class="removed">−{sum("removed")}</span>
    </span>
  );
}

/** A diff of any size, computed off the main thread and shown a page at a time. A string is a unified diff. */
export function DiffView({ diff }: { diff: FileDiff | string }) {
  const [from, setFrom] = useState(0);
  const { value, failure } = useLoaded<{ rows: Row[]; total: number; numbered: boolean }>(
    () => (typeof diff === "string" ? worker().readPatch(diff, from, pageRows) : compare(diff, from, pageRows)),
    [diff, from],
  );
  if (!value)
    return <p class="diff-wait">{failure ? `This diff cannot be shown: ${failure.message}` : "Comparing…"}</p>;
  const { rows, total, numbered } = value;
  const turnTo = (label: string, target: number) => {
    const exists = target >= 0 && target < total;
    return (
      <button type="button" class="text-button" aria-disabled={!exists} onClick={() => exists && setFrom(target)}>
        {label}
      </button>
    );
  };
  return (
    <div class="diff">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and must do so by keyboard */}
      <div key={from} class="diff-rows" tabIndex={0}>
        {rows.map((row, index) => (
          <DiffRow key={index} row={row} numbered={numbered} />
        ))}
        {!total && <DiffRow row={{ kind: "gap", text: "Empty file" }} numbered={false} />}
      </div>
      {total > pageRows && (
        <div class="pager">
          <span>
            Rows {(from + 1).toLocaleString()}–{(from + rows.length).toLocaleString()} of {total.toLocaleString()}
          </span>
          {turnTo("Previous", from - pageRows)}
          {turnTo("Next", from + pageRows)}
        </div>
      )}
    </div>
  );
}

const longestLine = 2000;

function DiffRow({ row: { kind, text, line, pieces }, numbered }: { row: Row; numbered: boolean }) {
  const [whole, setWhole] = useState(false);
  const isCut = !whole && text.length > longestLine;
  const Line = kind === "added" ? "ins" : kind === "removed" ? "del" : "span";
  return (
    <div class={`diff-row ${kind}`}>
      {numbered && <span class="diff-number">{line}</span>}
      <Line>
        {pieces?.map((piece, index) =>
          index % 2 && piece ? <mark>{revealHidden(piece)}</mark> : revealHidden(piece),
        ) ?? revealHidden(isCut ? text.slice(0, longestLine) : text)}
        {isCut && (
          <button type="button" class="text-button" onClick={() => setWhole(true)}>
            … {(text.length - longestLine).toLocaleString()} more characters
          </button>
        )}
      </Line>
    </div>
  );
}
