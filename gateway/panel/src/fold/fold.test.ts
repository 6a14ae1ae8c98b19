import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { Logged, SessionEvent, Snapshot } from "../protocol/types";
import { Fold } from "./fold";

const golden = new URL("../../../../projections/testdata/golden/", import.meta.url);
const read = (name: string) => readFileSync(new URL(name, golden), "utf8");
const names = readdirSync(golden).flatMap((file) => /^(.*)\.jsonl$/.exec(file)?.[1] ?? []);

function folded(events: Logged[], from?: Snapshot) {
  const fold = new Fold(from);
  for (const logged of events) fold.apply(logged);
  return fold;
}

/** A fold as the server would send it. The summary is left out: the panel takes that from the server. */
function snapshotOf({ state, timeline }: Fold): Snapshot {
  const { messages, toolCalls, notes, hasMore } = timeline;
  const lists = { messages: [...messages.values()], toolCalls: [...toolCalls.values()], notes: [...notes.values()] };
  return JSON.parse(JSON.stringify({ ...state, ...lists, hasMore }));
}

test("there are golden logs", () => expect(names).not.toEqual([]));

describe.each(names)("the golden log %s", (name) => {
  const events = read(`${name}.jsonl`)
    .trim()
    .split("\n")
    .map((line): Logged => JSON.parse(line));
  const { session, ...expected } = JSON.parse(read(`${name}.json`)) as Snapshot;

  test("folds to the server's snapshot", () => expect(snapshotOf(folded(events))).toEqual(expected));

  test("folds to the same from a snapshot taken at any seq", () => {
    for (const index of events.keys()) {
      const start = snapshotOf(folded(events.slice(0, index)));
      expect(snapshotOf(folded(events.slice(index), start)), `from seq ${index}`).toEqual(expected);
    }
  });
});

describe("a timeline that holds only the newest entries", () => {
  const chunk = (messageId: string, text: string): SessionEvent => ({
    type: "message",
    role: "assistant",
    messageId,
    mode: "append",
    content: [{ type: "text", text }],
  });
  const log = (
    [
      { type: "tool_call", toolCallId: "old", title: "Old" },
      chunk("m", "a"),
      { type: "tool_call", toolCallId: "old", mode: "append", content: [{ type: "terminal", terminalId: "t" }] },
      chunk("m", "b"),
    ] satisfies SessionEvent[]
  ).map((event, index) => ({ seq: index + 1, at: "", event }));
  const whole = snapshotOf(folded(log));
  const tail = () => {
    const fold = folded(log.slice(0, 2));
    fold.timeline.dropBefore(2);
    return fold;
  };

  test("invents no call for an update to an earlier one", () => {
    const fold = tail();
    for (const logged of log.slice(2)) fold.apply(logged);
    expect(snapshotOf(fold)).toEqual({ ...whole, toolCalls: [], hasMore: true });
  });

  test("does not apply an event twice to a page that was read after it", () => {
    const fold = tail();
    fold.timeline.addPage({ ...whole, messages: [] });
    for (const logged of log.slice(2)) fold.apply(logged);
    expect(snapshotOf(fold)).toEqual(whole);
  });
});
