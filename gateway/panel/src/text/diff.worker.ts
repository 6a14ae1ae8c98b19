import { expose } from "comlink";
import { type Comparison, compare, patchRows } from "./diff-rows";

let last: { before: string; after: string; comparison: Comparison } | undefined;

const api = {
  /** Returns the counts and one stretch of rows, since copying all of a large diff would stall the page. */
  compare(before: string, after: string, from: number, length: number) {
    if (last?.before !== before || last.after !== after) last = { before, after, comparison: compare(before, after) };
    const { rows, ...counts } = last.comparison;
    return { ...counts, total: rows.length, rows: rows.slice(from, from + length) };
  },

  readPatch(patch: string, from: number, length: number) {
    const rows = patchRows(patch);
    return { numbered: false, total: rows.length, rows: rows.slice(from, from + length) };
  },
};

export type DiffApi = typeof api;
expose(api);
