import { computed, effect, signal, untracked } from "@preact/signals";
import { Connection } from "../protocol/connection";
import { type Link, parseLink } from "../protocol/link";
import type { Storage } from "../protocol/methods";
import { readSetting, writeSetting } from "./settings";

export const isExtension = location.protocol === "chrome-extension:";
export const homeOrigin = isExtension ? "http://127.0.0.1:3847" : location.origin;

export const server = new Connection();
export const online = computed(() => server.status.value === "online");
export const storage = signal<Storage>({ ok: true });

/** Runs `setUp` now if the socket is open, and each time that it opens, until the returned function is called. */
export const onConnect = (setUp: () => void) =>
  effect(() => {
    if (server.epoch.value && online.peek()) untracked(setUp);
  });

/** For calls that the next connection makes again. */
export const ignore = () => {};

function connectFromAddress() {
  const link = parseLink(location.href, homeOrigin);
  if (link) server.connect(link);
  return link;
}

export function forgetServer() {
  writeSetting("link", undefined);
  server.disconnect();
}

export function startConnection() {
  const saved = readSetting<Link>("link");
  if (!connectFromAddress() && saved) server.connect(saved);
  addEventListener("hashchange", connectFromAddress);
  addEventListener("focus", () => server.retryNow());
  addEventListener("online", () => server.retryNow());

  server.on("ui/server.storage", (state) => {
    storage.value = state;
  });
  onConnect(() => {
    // Only a token that has worked is kept, so a bad link cannot replace a good one.
    writeSetting("link", server.link);
    if (location.hash.startsWith("#token=")) location.replace("#/");
    server.call("ui/server.info", {}).then((info) => {
      storage.value = info.storage;
    }, ignore);
  });
}
