import { Lexer } from "marked";
import { expect, test } from "vitest";
import { PartCache, windowSize } from "./markdown-parts";

const blocksOf = (text: string, cache = new PartCache()) =>
  cache.update(text, Infinity).flatMap(({ tokens }) => tokens.filter(({ type }) => type !== "space"));
const lines = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n)).join("\n");

const document = lines(
  400,
  (n) => `## Part ${n}\n\nSome *text*\nover lines.\n\n- a\n\n- b\n\n\`\`\`js\nx(${n})\n\ny\n\`\`\`\n`,
);

test("a long text gives the blocks that it would in one piece", () => {
  expect(document.length).toBeGreaterThan(2 * windowSize);
  const whole = Lexer.lex(document, { gfm: true, breaks: true }).filter(({ type }) => type !== "space");
  expect(blocksOf(document)).toEqual(whole);
});

test("streaming, CRLF and a replaced text change nothing", () => {
  const cache = new PartCache();
  blocksOf(document.replaceAll("Part", "Other"), cache);
  for (let end = 1; end < document.length; end += 997) blocksOf(document.slice(0, end), cache);
  expect(blocksOf(document, cache)).toEqual(blocksOf(document));
  expect(blocksOf(document.replaceAll("\n", "\r\n"))).toEqual(blocksOf(document));
});

test("settled parts are not lexed again", () => {
  const cache = new PartCache();
  const [first] = cache.update(document, Infinity);
  expect(cache.update(`${document}more`, Infinity)[0]).toBe(first);
});

test("a code block longer than the window stays one block", () => {
  const code = lines(3000, (n) => `# not a heading ${n}`);
  expect(blocksOf(`\`\`\`sh\n${code}\n\`\`\`\nAfter`)).toMatchObject([
    { type: "code", lang: "sh", text: code },
    { text: "After" },
  ]);
  expect(blocksOf(`\`\`\`sh\n${code}\n\`\`\``)).toMatchObject([{ type: "code", text: code }]);
});

test("a table longer than the window keeps every row in a table", () => {
  const blocks = blocksOf(`| n |\n|---|\n${lines(4000, (n) => `| ${n} |`)}`);
  const cells = blocks.flatMap((block) =>
    block.type === "table" ? block.rows.map(([cell]) => cell?.text) : "no table",
  );
  expect(cells.join("\n")).toBe(lines(4000, String));
});

test("text with no break at all loses nothing", () => {
  const text = "x".repeat(3 * windowSize + 5);
  expect(blocksOf(text).reduce((all, { raw }) => all + raw, "")).toBe(text);
});
