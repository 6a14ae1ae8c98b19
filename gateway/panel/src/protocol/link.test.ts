import { expect, test } from "vitest";
import { parseLink } from "./link";

const home = "http://127.0.0.1:3847";

test.each([
  "http://127.0.0.1:99/#token=aB_c-1",
  "\ufeff  http://127.0.0.1:99/#token=aB_c-1\r\n",
  '"http://127.0.0.1:99/#token=aB_c-1"',
  "Open HTTP://127.0.0.1:99/#token=aB_c-1 now",
  "127.0.0.1:99/#token=aB_c-1",
])("%j is a link", (pasted) =>
  expect(parseLink(pasted, home)).toEqual({ origin: "http://127.0.0.1:99", token: "aB_c-1" }),
);

test("a bare token is for the usual server", () =>
  expect(parseLink("abc\n", home)).toEqual({ origin: home, token: "abc" }));

test.each(["", "two words", "http://127.0.0.1:99/", "http://127.0.0.1:99/#token=", "http://h/#token=a%0Ab"])(
  "%j is not",
  (pasted) => expect(parseLink(pasted, home)).toBeUndefined(),
);
