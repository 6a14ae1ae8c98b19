import { signal } from "@preact/signals";
import { isExtension } from "./server";
import { readSetting, writeSetting } from "./settings";

/** The address after "#": `/PAGE/ID?PARAMS`. */
function parse() {
  const url = new URL(location.hash.startsWith("#/") ? `.${location.hash.slice(1)}` : "/", "http://panel");
  const [, page = "", id = ""] = url.pathname.split("/");
  return { page, id: new URLSearchParams(`id=${id}`).get("id") ?? "", params: url.searchParams };
}

export const route = signal(parse());

export const sessionHref = (id: string, seq?: number) => `#/s/${encodeURIComponent(id)}${seq ? `?at=${seq}` : ""}`;
export const agentHref = (profileId: string) => `#/agents/${encodeURIComponent(profileId)}`;

export function navigate(href: string) {
  location.hash = href;
}

export function startRouting() {
  addEventListener("hashchange", () => {
    route.value = parse();
    if (isExtension) writeSetting("route", location.hash);
  });
  // Chrome opens a side panel at its default path every time.
  const last = isExtension && !location.hash && readSetting<string>("route");
  if (last) location.replace(last);
  route.value = parse();
}
