import { expect, test } from "vitest";
import { commandOf, outputText, titleOf, unfence } from "./tool-facts";

test.each([
  [{ command: "ls; rm x" }, "ls; rm x"],
  [{ command: ["bash", "-lc", "echo 'a b'", ""] }, `bash -lc 'echo '\\''a b'\\''' ''`],
  [{ cmd: "git", args: ["commit", "-m", "a b"] }, "git commit -m 'a b'"],
  [{ command: 7 }, undefined],
  [null, undefined],
])("the command of %j", (input, command) => expect(commandOf(input)).toBe(command));

test.each([
  ["```console\nout\n```\n", "out"],
  ["```sh\nstill going", "still going"],
  ["```\na\n```\nand\n```\nb\n```", "```\na\n```\nand\n```\nb\n```"],
  ["plain", "plain"],
])("%j without its fence", (text, bare) => expect(unfence(text)).toBe(bare));

test("a title that names no file or command gets one", () => {
  const call = { seq: 1, at: "", toolCallId: "t", status: "pending" };
  const content = [{ type: "diff" as const, path: "/shop/a.txt", newText: "a" }];
  const raw = { input: { command: "ls -l" } };
  expect(titleOf({ ...call, title: "Editing files", content })).toBe("Editing files: a.txt");
  expect(titleOf({ ...call, title: "Edit /shop/a.txt", content })).toBe("Edit /shop/a.txt");
  expect(titleOf({ ...call, title: "bash", raw })).toBe("bash: ls -l");
  expect(titleOf({ ...call, title: "List the files", raw })).toBe("List the files");
  expect(titleOf(call)).toBe("Tool call");
});

test("a raw output shows its text if it has one, and itself otherwise", () => {
  expect(outputText({ content: "a\nb", detailedContent: "more" })).toBe("a\nb");
  expect(outputText({ output: "ok", exit: 0 })).toBe("ok");
  expect(outputText({ content: [] })).toBe('{\n  "content": []\n}');
  expect(outputText("plain")).toBe("plain");
});
