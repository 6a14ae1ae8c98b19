import { effect, signal, untracked } from "@preact/signals";
import type { Summary } from "../protocol/types";
import { navigate, route, sessionHref } from "./route";
import { isExtension } from "./server";
import { nameOf, sessionsById, waitingCount } from "./sessions";
import { readSetting, writeSetting } from "./settings";

export const notifying = signal(readSetting<boolean>("notify") ?? false);
/** Sessions whose turn ended while another was on screen. */
export const unread = signal<ReadonlySet<string>>(new Set());

export async function setNotifying(wanted: boolean) {
  // A side panel cannot show the web's own permission prompt.
  const ask = async () =>
    isExtension
      ? chrome.permissions.request({ permissions: ["notifications"] })
      : (await Notification.requestPermission()) === "granted";
  if (wanted && !(await ask())) {
    throw new Error("The browser blocks notifications from turnlog. Allow them in its site settings.");
  }
  notifying.value = wanted;
  writeSetting("notify", wanted);
}

function news(before: Summary, now: Summary) {
  if (now.questions > before.questions) return "Needs your answer";
  // Changes are reported a few times a second, so a quick turn shows only as more messages.
  const turnEnded = before.state !== "idle" || (now.messageCount > before.messageCount && !now.importedFrom);
  if (now.state !== "idle" || !turnEnded || !now.stopReason || now.stopReason === "cancelled") return undefined;
  return now.stopReason === "error" || now.stopReason === "timeout" ? "The turn failed" : "Finished its turn";
}

function announce(session: Summary, body: string) {
  const onScreen = route.value.id === session.id;
  if (!onScreen && session.state === "idle") unread.value = new Set(unread.value).add(session.id);
  if (!notifying.value || (onScreen && document.hasFocus())) return;
  // The tag makes several open tabs show one notification.
  const notification = new Notification(nameOf(session), { body, tag: `${session.id}/${session.seq}` });
  notification.onclick = () => {
    focus();
    navigate(sessionHref(session.id));
  };
}

/** Keeps the tab's title, the unread marks and desktop notifications in step with the sessions. */
export function watchAttention() {
  let known = sessionsById.peek();
  sessionsById.subscribe((current) => {
    for (const session of current.values()) {
      const before = known.get(session.id);
      const body = before && before !== session && news(before, session);
      if (body) announce(session, body);
    }
    known = current;
  });
  effect(() => {
    const { id } = route.value;
    untracked(() => {
      if (unread.value.has(id)) unread.value = unread.value.difference(new Set([id]));
    });
  });
  effect(() => {
    const open = sessionsById.value.get(route.value.id);
    const waiting = waitingCount.value ? `(${waitingCount.value}) Needs you · ` : "";
    document.title = `${waiting}${open ? `${nameOf(open)} · ` : ""}turnlog`;
  });
}
