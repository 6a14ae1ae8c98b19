import { signal } from "@preact/signals";
import { createStore, del, set, values } from "idb-keyval";
import { isOffline, toFailure } from "../protocol/connection";
import type { Block, Failure, Logged } from "../protocol/types";
import { ignore, onConnect, server } from "./server";

/**
 * A prompt that is not yet known to be in the log. It is stored before it is sent, and sent again on every
 * connection under the same key, which the server runs only once.
 */
export interface Outgoing {
  key: string;
  sessionId: string;
  prompt: Block[];
  /** The session's seq when the prompt was written; its events can only come later. */
  afterSeq: number;
  writtenAt: number;
  /** Why the server refused it. A refused prompt waits for the user. */
  failure?: Failure;
}

export const outbox = signal<Outgoing[]>([]);

const store = createStore("turnlog-outbox", "prompts");
/** For each key, the connection that it was last sent on. */
const sentOn = new Map<string, number>();

async function put(entry: Outgoing) {
  await set(entry.key, entry, store);
  outbox.value = [...outbox.peek().filter(({ key }) => key !== entry.key), entry];
}

export function discard(key: string) {
  sentOn.delete(key);
  outbox.value = outbox.peek().filter((entry) => entry.key !== key);
  del(key, store).catch(ignore);
}

/** Resolves once the prompt is stored; from then on it cannot be lost. */
export async function submit(entry: Omit<Outgoing, "writtenAt" | "failure">) {
  const stored = { ...entry, writtenAt: Date.now(), failure: undefined };
  await put(stored);
  sentOn.delete(entry.key);
  void transmit(stored);
}

async function transmit(entry: Outgoing) {
  const { key, sessionId, prompt } = entry;
  const epoch = server.epoch.peek();
  if (server.status.peek() !== "online" || sentOn.get(key) === epoch) return;
  sentOn.set(key, epoch);
  try {
    await server.call("ui/session.prompt", { sessionId, prompt, key, queue: true });
    discard(key);
  } catch (error) {
    if (isOffline(error) || !sentOn.has(key)) return;
    // A turn that failed is in the log with its error; only a prompt that never got there is kept.
    if (await isLogged(entry).catch(() => false)) return discard(key);
    const { code, message, details } = toFailure(error);
    await put({ ...entry, failure: { code, message, details } });
  }
}

const keyOf = ({ event }: Logged) => (event.type === "message" || event.type === "queued_prompt") && event.key;

async function isLogged({ key, sessionId, afterSeq }: Outgoing) {
  const { queue, messages } = await server.call("ui/session.snapshot", { sessionId });
  if (queue.some((queued) => queued.key === key)) return true;
  for (const { role, seq, messageId } of messages) {
    if (role !== "user" || seq <= afterSeq) continue;
    const { events } = await server.call("ui/session.inspect", { sessionId, messageId });
    if (events.some((logged) => keyOf(logged) === key)) return true;
  }
  return false;
}

/** Lets go of the prompts that these events log. */
export function markLogged(events: Logged[]) {
  for (const { key } of outbox.peek()) {
    if (events.some((logged) => keyOf(logged) === key)) discard(key);
  }
}

/** Lets go of a session's prompts that were logged while nobody was following it. */
export function confirmSent(sessionId: string) {
  for (const entry of outbox.peek()) {
    if (entry.sessionId === sessionId) isLogged(entry).then((logged) => logged && discard(entry.key), ignore);
  }
}

export async function startOutbox() {
  const stored = await values<Outgoing>(store);
  outbox.value = stored.sort((a, b) => a.writtenAt - b.writtenAt);
  onConnect(() => {
    for (const entry of outbox.peek()) if (!entry.failure) void transmit(entry);
    for (const sessionId of new Set(outbox.peek().map((entry) => entry.sessionId))) confirmSent(sessionId);
  });
}
