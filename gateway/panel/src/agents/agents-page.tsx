import { ChevronRight, Plus, RefreshCw } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { commandLine } from "../conversation/tool-facts";
import type { CatalogEntry, Notifications } from "../protocol/methods";
import { loadProfiles, profiles } from "../state/profiles";
import { agentHref } from "../state/route";
import { ignore, server } from "../state/server";
import { IconButton, Spinner } from "../ui/controls";
import { openDialog } from "../ui/dialog";
import { FailureNotice } from "../ui/failure";
import { useAction, useQuery } from "../ui/hooks";
import { Page } from "../ui/page";
import { ProfileForm } from "./profile-form";

export function AgentsPage() {
  const catalog = useQuery(() => server.call("ui/agents.list", {}), []);
  const refreshing = useAction();
  const [filter, setFilter] = useState("");
  useEffect(() => void loadProfiles().catch(ignore), []);

  const entries = catalog.value ?? [];
  const offered = entries.filter(({ id, source }) => source !== "custom" && id !== "demo");
  const matching = offered.filter(({ name, description }) =>
    `${name} ${description}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  const refresh = () => refreshing.run(() => server.call("ui/agents.list", { refresh: true }).then(catalog.reload));

  return (
    <Page title="Agents">
      <div class="section-head">
        <h2>Your profiles</h2>
        <button type="button" class="button" onClick={() => openDialog(<ProfileForm />)}>
          <Plus /> Add profile
        </button>
      </div>
      <ul class="rows">
        {profiles.value.map((profile) => {
          const entry = entries.find(({ id }) => id === (profile.agentId ?? profile.id));
          return (
            <li key={profile.id}>
              <a class="row" href={agentHref(profile.id)}>
                <span class="row-text">
                  <span class="row-title">
                    <span class="ellipsis">{profile.name}</span>
                    {profile.default && <span class="badge">default</span>}
                    {entry?.authState === "required" && <span class="badge warning">needs login</span>}
                  </span>
                  <span class="hint ellipsis">
                    {profile.cmd ? commandLine([profile.cmd, ...profile.args]) : entry?.description}
                  </span>
                </span>
                <ChevronRight />
              </a>
            </li>
          );
        })}
      </ul>

      <div class="section-head">
        <h2>Agents to install</h2>
        <IconButton icon={RefreshCw} label="Refresh the registry" aria-disabled={refreshing.busy} onClick={refresh} />
      </div>
      <FailureNotice failure={catalog.failure ?? refreshing.failure} />
      {offered.length > 6 && (
        <input
          type="search"
          aria-label="Filter agents"
          placeholder="Filter agents"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      )}
      <ul class="rows">
        {matching.map((entry) => (
          <CatalogRow key={entry.id} entry={entry} onChange={catalog.reload} />
        ))}
        {!catalog.value && !catalog.failure && <li class="empty">Loading…</li>}
        {catalog.value && !matching.length && (
          <li class="empty">
            {offered.length
              ? "No agent matches."
              : "The registry is off or out of reach. Add any ACP agent by its command."}
          </li>
        )}
      </ul>
    </Page>
  );
}

function CatalogRow({ entry, onChange }: { entry: CatalogEntry; onChange: () => void }) {
  const { id: agentId, name, description, version, installState, platformAvailability: platform } = entry;
  const action = useAction();
  const [progress, setProgress] = useState<Notifications["ui/agents.progress"]>();
  useEffect(() => server.on("ui/agents.progress", (step) => step.agentId === agentId && setProgress(step)), [agentId]);

  const isInstalled = installState === "installed";
  const toggle = () =>
    action.run(async () => {
      setProgress(undefined);
      await server.call(isInstalled ? "ui/agents.uninstall" : "ui/agents.install", { agentId });
      await loadProfiles();
      onChange();
    });
  const verb = isInstalled ? "Uninstall" : "Install";
  return (
    <li>
      <div class="row">
        <span class="row-text">
          <span class="row-title">
            <span class="ellipsis">{name}</span> <span class="hint">{version}</span>
          </span>
          <span class="hint">
            {installState === "unavailable" ? (platform.reason ?? "Not available here") : description}
          </span>
          {action.busy && progress && (
            <progress aria-label={progress.stage} value={progress.total ? progress.done / progress.total : undefined} />
          )}
        </span>
        {installState !== "unavailable" && (
          <button
            type="button"
            class="button"
            aria-label={`${verb} ${name}`}
            aria-disabled={action.busy}
            onClick={toggle}
          >
            {action.busy && <Spinner />}
            {verb}
          </button>
        )}
      </div>
      <FailureNotice failure={action.failure} />
    </li>
  );
}
