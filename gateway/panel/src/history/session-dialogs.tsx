import { useState } from "preact/hooks";
import type { Place } from "../conversation/context";
import type { Summary } from "../protocol/types";
import { AgentChoice } from "../sessions/agent-choice";
import { FolderField } from "../sessions/folder-field";
import { profiles } from "../state/profiles";
import { navigate, sessionHref } from "../state/route";
import { server } from "../state/server";
import { nameOf } from "../state/sessions";
import { FormDialog } from "../ui/dialog";
import { FailureNotice } from "../ui/failure";
import { count } from "../ui/format";
import { useQuery } from "../ui/hooks";

/** Branches a session at `atSeq`, or at its end, to the same agent or another. */
export function ForkDialog({ place, atSeq }: { place: Place; atSeq?: number }) {
  const usual = profiles.value.find(({ id }) => id === place.profileId) ?? profiles.value.find((each) => each.default);
  const [profileId, choose] = useState(usual?.id);
  const [cwd, setCwd] = useState(place.cwd ?? "");
  async function fork() {
    const { sessionId } = place;
    const { id } = await server.call("ui/session.fork", { sessionId, atSeq, profileId, cwd: cwd.trim() || undefined });
    navigate(sessionHref(id));
  }
  return (
    <FormDialog title="Fork or hand off" verb="Fork" onSubmit={fork}>
      <p class="hint">
        A new session starts with a copy of this one{atSeq ? " up to here" : ""}. Its agent gets the transcript with
        your first message.
      </p>
      <AgentChoice chosen={profileId} onChoose={choose} />
      <FolderField label="Folder" value={cwd} onChange={setCwd} />
    </FormDialog>
  );
}

export function DeleteDialog({ session }: { session: Summary }) {
  const sessionId = session.id;
  const forks = useQuery(() => server.call("ui/session.forks", { sessionId }), []);
  async function remove() {
    await server.call("ui/session.delete", { sessionId });
    navigate("#/");
  }
  return (
    <FormDialog title="Delete this session?" verb="Delete" danger onSubmit={remove}>
      <div>
        <p class="plain">
          <strong>{nameOf(session)}</strong>
        </p>
        <p class="hint">{count(session.messageCount, "message")}</p>
      </div>
      <p>It will be erased from the log. This cannot be undone.</p>
      <FailureNotice failure={forks.failure} />
      {!!forks.value?.length && (
        <div class="markdown">
          <p>Its forks are copies, and keep their text:</p>
          <ul>
            {forks.value.map((fork) => (
              <li key={fork.id}>{nameOf(fork)}</li>
            ))}
          </ul>
        </div>
      )}
    </FormDialog>
  );
}
