import { expect, test } from "vitest";
import { compare, patchRows } from "./diff-rows";

const file = (count: number, word: string) => Array.from({ length: count }, (_, n) => `${word} ${n + 1}\n`).join("");

test("a change is shown with its context, line numbers and changed words", () => {
  const { rows, ...counts } = compare(file(20, "line"), file(20, "line").replace("line 10", "row 10"));
  expect(counts).toEqual({ added: 1, removed: 1, numbered: true });
  expect(rows.map(({ kind, line, text }) => (kind === "gap" ? text : `${kind} ${line}`)).join(", ")).toBe(
    "6 unchanged lines, same 7, same 8, same 9, removed 10, added 10, same 11, same 12, same 13, 7 unchanged lines",
  );
  expect(rows[5]?.pieces).toEqual(["", "row", " 10", ""]);
});

test("a fragment gets no line numbers, and a new file does", () => {
  expect(compare("a", "b").numbered).toBe(false);
  expect(compare("", "b\n")).toEqual({
    added: 1,
    removed: 0,
    numbered: true,
    rows: [{ kind: "added", text: "b", line: 1 }],
  });
});

test("a rewrite too large to compare shows both texts whole", () => {
  expect(compare(file(3000, "old"), file(3000, "new"))).toMatchObject({ added: 3000, removed: 3000 });
});

test("a unified diff's headers are told from lines that look like them", () => {
  expect(patchRows("--- a\r\n+++ b\r\n@@ -1 +1 @@\r\n--- gone\r\n+new\r\n")).toEqual([
    { kind: "gap", text: "--- a" },
    { kind: "gap", text: "+++ b" },
    { kind: "gap", text: "@@ -1 +1 @@" },
    { kind: "removed", text: "-- gone" },
    { kind: "added", text: "new" },
  ]);
});

test.for([
  ["a\nb", "a\nb\nc", "same a, same b, added c"],
  ["a\nb\n", "a\r\nc\r\n", "gap Line endings change from LF to CRLF, same a, removed b, added c"],
  ["a\r\nb\r\n", "a\r\nb\n", "gap Line endings change from CRLF to LF and CRLF, gap 2 unchanged lines"],
  ["a\r\nb\r\n", "a\r\nb", "gap The line break at the end is removed, gap 2 unchanged lines"],
  ["a", "a\n", "gap The line break at the end is added, same a"],
])("line breaks that differ are named, not shown as changed lines: %j to %j", ([before = "", after = "", expected]) => {
  expect(
    compare(before, after)
      .rows.map(({ kind, text }) => `${kind} ${text}`)
      .join(", "),
  ).toBe(expected);
});
