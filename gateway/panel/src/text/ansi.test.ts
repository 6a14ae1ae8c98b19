import { expect, test } from "vitest";
import { ansiSpans, plainText } from "./ansi";

test.each([
  ["1;31", { fontWeight: "600", color: "var(--ansi-red)" }],
  ["92", { color: "var(--ansi-green)" }],
  ["38;5;208", { color: "rgb(255,135,0)" }],
  ["38;5;244", { color: "rgb(128,128,128)" }],
  ["38;2;1;2;3", { color: "rgb(1, 2, 3)" }],
])("the code %s styles its text", (code, style) => {
  expect(ansiSpans(`\x1b[${code}mx\x1b[0my`)).toEqual([
    { text: "x", style },
    { text: "y", style: {} },
  ]);
});

test("progress bars, CRLF, titles and cursor moves leave only what a terminal would show", () => {
  expect(plainText("10%\r100%\r\n\x1b]0;title\x07\x1b[2K\x1b[?25ldone\r\n")).toBe("100%\ndone\n");
});
