import { expect, test } from "vitest";
import { markWords } from "./mark-words";

test.each([
  ["Le Café noir", "cafe", ["Le ", "Café", " noir"]],
  ["🙂 İstanbul parse_args", "istanbul ARGS", ["🙂 ", "İstanbul", " parse_", "args", ""]],
  ["这是数据库问题", "数据库", ["这是", "数据库", "问题"]],
  ["a.*b", ".*", ["a.*b"]],
])("%s", (snippet, query, pieces) => expect(markWords(snippet, query)).toEqual(pieces));
