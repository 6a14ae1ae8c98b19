import { Folder } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { ImportOffer } from "../history/import-page";
import { loadProfiles, profiles } from "../state/profiles";
import { navigate, route, sessionHref } from "../state/route";
import { ignore, server } from "../state/server";
import { sessions } from "../state/sessions";
import { Spinner, submitted } from "../ui/controls";
import { FailureNotice } from "../ui/failure";
import { baseName } from "../ui/format";
import { useAction, useQuery } from "../ui/hooks";
import { Page } from "../ui/page";
import { AgentChoice } from "./agent-choice";
import { FolderField } from "./folder-field";

export function NewSessionPage() {
  const [chosen, choose] = useState(route.value.params.get("agent"));
  const [typed, setFolder] = useState<string>();
  const action = useAction();
  const info = useQuery(() => server.call("ui/server.info", {}), []);
  useEffect(() => void loadProfiles().catch(ignore), []);

  const profile = profiles.value.find(({ id }) => id === chosen) ?? profiles.value.find((each) => each.default);
  const folder = typed ?? (profile?.defaultCwd || info.value?.cwd || "");
  const recent = [...new Set(sessions.value.flatMap(({ cwd }) => cwd || []))].slice(0, 6);

  async function start() {
    const from = route.value;
    const { id } = await server.call("ui/session.create", { profileId: profile?.id, cwd: folder.trim() || undefined });
    // An agent can take a while to start, and the user may have moved on.
    if (route.value.page === from.page) navigate(sessionHref(id));
    else await server.call("ui/session.unfollow", { sessionId: id });
  }

  return (
    <Page title="New session">
      <form class="stack loose" onSubmit={submitted(() => action.run(start))}>
        <AgentChoice chosen={profile?.id} onChoose={choose} />
        <div class="stack tight">
          <FolderField label="Folder" value={folder} onChange={setFolder} />
          <div class="buttons">
            {recent.map((path) => (
              <button key={path} type="button" class="chip" title={path} onClick={() => setFolder(path)}>
                <Folder />
                <span class="ellipsis">{baseName(path)}</span>
              </button>
            ))}
          </div>
        </div>
        <FailureNotice failure={action.failure} profileId={profile?.id} />
        <div class="buttons">
          <button type="submit" class="button primary" aria-disabled={action.busy}>
            {action.busy && <Spinner />}
            {action.busy ? "Starting…" : "Start session"}
          </button>
          <a class="button quiet" href="#/agents">
            Add an agent
          </a>
        </div>
        <ImportOffer />
      </form>
    </Page>
  );
}
