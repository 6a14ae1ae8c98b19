import { computed, signal } from "@preact/signals";
import type { Summary } from "../protocol/types";
import { Draft } from "./draft";
import { discard, outbox } from "./outbox";
import { ignore, onConnect, server } from "./server";

const pageSize = 100;

export const sessionsById = signal<ReadonlyMap<string, Summary>>(new Map());
export const sessionsLoaded = signal(false);
/** The id of the last session of the last page, while there may be older ones. */
export const olderThan = signal<string>();

export const sessions = computed(() =>
  [...sessionsById.value.values()].sort((a, b) => b.updatedAt.localeCompare(a.updatedAt) || b.id.localeCompare(a.id)),
);
export const waitingCount = computed(() => sessions.value.filter(({ questions }) => questions > 0).length);

export const nameOf = (session?: Summary) => session?.name || "New session";

/** Takes in summaries, which can arrive out of order: the one with the higher seq wins. */
export function mergeSessions(changed: Summary[], deleted: string[] = []) {
  const merged = new Map(sessionsById.peek());
  for (const session of changed) {
    if (session.seq >= (merged.get(session.id)?.seq ?? 0)) merged.set(session.id, session);
  }
  for (const id of deleted) {
    merged.delete(id);
    Draft.erase(id);
    for (const { sessionId, key } of outbox.peek()) if (sessionId === id) discard(key);
  }
  sessionsById.value = merged;
}

async function fetchPage(before?: string) {
  const page = await server.call("ui/session.list", { limit: pageSize, before });
  olderThan.value = page.length === pageSize ? page.at(-1)?.id : undefined;
  return page;
}

export const loadOlderSessions = async () => mergeSessions(await fetchPage(olderThan.value));

/** Replaces what was known before this connection, since sessions may have been deleted or restored meanwhile. */
async function reload() {
  const stale = new Set(sessionsById.peek().values());
  await server.call("ui/session.watch", {});
  const page = await fetchPage();
  const fresh = [...sessionsById.peek().values()].filter((session) => !stale.has(session));
  const bySeq = [...page, ...fresh].sort((a, b) => a.seq - b.seq);
  sessionsById.value = new Map(bySeq.map((session) => [session.id, session]));
  sessionsLoaded.value = true;
}

export function watchSessions() {
  server.on("ui/session.changed", ({ sessions, deleted }) => mergeSessions(sessions ?? [], deleted ?? []));
  onConnect(() => reload().catch(ignore));
}
