import { expect, test } from "vitest";
import { commandOf, unfence } from "./tool-facts";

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
