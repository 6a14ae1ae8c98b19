import { signal } from "@preact/signals";
import type { Profile } from "../protocol/methods";
import type { Summary } from "../protocol/types";
import { server } from "./server";

export const profiles = signal<Profile[]>([]);

export async function loadProfiles() {
  profiles.value = await server.call("ui/agents.profiles.list", {});
}

export const profileName = (id?: string) => profiles.value.find((profile) => profile.id === id)?.name;

export const agentOf = (session?: Summary) =>
  profileName(session?.profileId) ?? session?.importedFrom ?? session?.agentId ?? "The agent";
