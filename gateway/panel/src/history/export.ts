import type { Summary } from "../protocol/types";
import { ignore, server } from "../state/server";
import { download } from "../ui/download";

/** The text of two exports of one session could not be told apart, so they take turns. */
let previous: Promise<unknown> = Promise.resolve();

export function exportSession(session: Summary, format: "md" | "jsonl") {
  const done = previous.then(() => save(session, format));
  previous = done.catch(ignore);
  return done;
}

async function save({ id, name }: Summary, format: string) {
  const parts: string[] = [];
  const stop = server.on("ui/session.exported", ({ sessionId, text }) => sessionId === id && parts.push(text));
  await server.call("ui/session.export", { sessionId: id, format }).finally(stop);
  const words = name.match(/[\p{L}\p{N}]+/gu)?.slice(0, 8);
  download(`${words?.join("-") ?? id}.${format}`, parts);
}
