import { expect, test } from "vitest";
import { triggerAt } from "./trigger";

test.each([
  ["/re", { sign: "/", query: "re", start: 0 }],
  ["@", { sign: "@", query: "", start: 0 }],
  ["see\n@src/a", { sign: "@", query: "src/a", start: 4 }],
  ["/usr/bin", undefined],
  ["and /or", undefined],
  ["me@host", undefined],
  ["@done already", undefined],
])("%j", (text, trigger) => expect(triggerAt(`${text} rest`, text.length)).toEqual(trigger));
