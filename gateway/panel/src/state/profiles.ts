import { signal } from "@preact/signals";
import type { Profile } from "../protocol/methods";
import type { Summary } from "../protocol/types";
import { ignore, onConnect, server } from "./server";
import { sessionsById } from "./sessions";

export const profiles = signal<Profile[]>([]);

export async function loadProfiles() {
  profiles.value = await server.call("ui/agents.profiles.list", {});
}

/** Loads the profiles on each connection, and when a session names one that was made elsewhere. */
export function watchProfiles() {
  onConnect(() => loadProfiles().catch(ignore));
  const seen = new Set<string | undefined>([undefined]);
  sessionsById.subscribe((sessions) => {
    for (const { id } of profiles.peek()) seen.add(id);
    const known = seen.size;
    for (const { profileId } of sessions.values()) seen.add(profileId);
    if (seen.size > known) loadProfiles().catch(ignore);
  });
}

export const profileName = (id?: string) => profiles.value.find((profile) => profile.id === id)?.name;

export const agentOf = (session?: Summary) =>
  profileName(session?.profileId) ?? session?.importedFrom ?? session?.agentId ?? "The agent";
