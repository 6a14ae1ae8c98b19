import { Ellipsis, Pencil, RefreshCw, RotateCw, Star, Trash2 } from "lucide-preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { CommandView } from "../conversation/tool-call";
import { commandLine } from "../conversation/tool-facts";
import type { Notifications, Profile } from "../protocol/methods";
import type { AuthMethod } from "../protocol/types";
import { loadProfiles, profiles } from "../state/profiles";
import { navigate } from "../state/route";
import { server } from "../state/server";
import { inform } from "../state/toasts";
import { Output } from "../text/output";
import { IconButton, Menu, SafeLink, Spinner } from "../ui/controls";
import { FormDialog, openDialog } from "../ui/dialog";
import { FailureNotice, Notice } from "../ui/failure";
import { useAction, useQuery } from "../ui/hooks";
import { Page } from "../ui/page";
import { ProfileForm } from "./profile-form";

export function ProfilePage({ id }: { id: string }) {
  const profile = profiles.value.find((each) => each.id === id);
  if (profile) return <ProfileDetails profile={profile} />;
  return (
    <Page title="Agent" back="#/agents">
      {profiles.value.length > 0 && <Notice severity="info">This profile no longer exists.</Notice>}
    </Page>
  );
}

function ProfileDetails({ profile }: { profile: Profile }) {
  const profileId = profile.id;
  const launch = useQuery(() => server.call("ui/agents.resolve_launch", { profileId }), [profile]);
  const probe = useQuery(() => server.call("ui/agents.probe", { profileId }), [profile]);
  const stderr = useQuery(() => server.call("ui/agents.stderr", { profileId }), [probe.value, probe.failure]);
  const { agentInfo, authMethods = [], authState } = probe.value ?? {};
  const secrets = launch.value?.inheritedSecrets ?? [];

  const restart = () =>
    openDialog(
      <FormDialog
        title={`Restart ${profile.name}?`}
        verb="Restart"
        onSubmit={() => server.call("ui/agents.restart", { profileId }).then(probe.reload)}
      >
        <p>Its running turns are interrupted. Sessions carry on with the next message.</p>
      </FormDialog>,
    );
  async function remove() {
    await server.call("ui/agents.delete_profile", { id: profileId });
    navigate("#/agents");
    await loadProfiles();
  }
  const confirmRemoval = () =>
    openDialog(
      <FormDialog title={`Delete ${profile.name}?`} verb="Delete" danger onSubmit={remove}>
        <p>Its settings and variables are removed. Its sessions stay in the log.</p>
      </FormDialog>,
    );
  const makeDefault = () => server.call("ui/agents.set_default", { profileId }).then(loadProfiles);

  const actions = (
    <Menu
      icon={Ellipsis}
      label="Profile actions"
      items={[
        !profile.default && { label: "Make default", icon: Star, run: makeDefault },
        { label: "Restart…", icon: RotateCw, run: restart },
        { label: "Delete…", icon: Trash2, run: confirmRemoval, danger: true },
      ]}
    />
  );
  return (
    <Page title={profile.name} subtitle={profile.default && "Default agent"} back="#/agents" actions={actions}>
      <div class="buttons">
        <a class="button primary" href={`#/new?agent=${encodeURIComponent(profileId)}`}>
          New session
        </a>
        <button type="button" class="button" onClick={() => openDialog(<ProfileForm profile={profile} />)}>
          <Pencil /> Edit profile
        </button>
      </div>

      <div class="section-head">
        <h2>Command</h2>
      </div>
      {launch.value && <CommandView command={commandLine([launch.value.cmd, ...launch.value.args])} />}
      {probe.value ? (
        <p class="hint">
          Answers the handshake{agentInfo && ` as ${agentInfo.title ?? agentInfo.name} ${agentInfo.version ?? ""}`}
        </p>
      ) : (
        !probe.failure && (
          <p class="activity">
            <Spinner /> Checking that it starts
          </p>
        )
      )}
      <FailureNotice failure={probe.failure}>
        <button type="button" class="button" onClick={probe.reload}>
          Check again
        </button>
      </FailureNotice>
      {secrets.length > 0 && (
        <Notice severity="info">
          <p>
            It inherits <code>{secrets.join(", ")}</code> from turnlog's environment, which can decide who is billed.
          </p>
        </Notice>
      )}

      {authMethods.length > 0 && (
        <>
          <div class="section-head">
            <h2>Login</h2>
            {authState === "required" && <span class="badge warning">needs login</span>}
            {authState === "authenticated" && <span class="badge">logged in</span>}
          </div>
          <ul class="rows">
            {authMethods.map((method) => (
              <LoginRow key={method.id} profile={profile} method={method} onDone={probe.reload} />
            ))}
          </ul>
        </>
      )}

      <div class="section-head">
        <h2>Stderr</h2>
        {stderr.value && <span class="badge">{stderr.value.running ? "running" : "not running"}</span>}
        <IconButton icon={RefreshCw} label="Refresh stderr" onClick={stderr.reload} />
      </div>
      <FailureNotice failure={stderr.failure} />
      {stderr.value?.stderr ? (
        <Output text={stderr.value.stderr} fromEnd />
      ) : (
        <p class="hint">It has written nothing.</p>
      )}
    </Page>
  );
}

function LoginRow({ profile, method, onDone }: { profile: Profile; method: AuthMethod; onDone: () => void }) {
  const action = useAction();
  const [link, setLink] = useState<Notifications["ui/agents.login_link"]>();
  useLayoutEffect(() => (action.busy ? server.on("ui/agents.login_link", setLink) : setLink(undefined)), [action.busy]);
  const needsVariables = method.type === "env_var";
  async function logIn() {
    if (needsVariables)
      return openDialog(<ProfileForm profile={profile} wanted={method.vars?.map(({ name }) => name)} />);
    await server.call("ui/agents.authenticate", { profileId: profile.id, methodId: method.id });
    inform(`Logged in to ${profile.name}.`);
    onDone();
  }
  const verb = needsVariables ? "Set variables" : "Log in";
  return (
    <li>
      <div class="row">
        <span class="row-text">
          <span class="row-title">{method.name}</span>
          <span class="hint">{method.description}</span>
        </span>
        <button
          type="button"
          class="button"
          aria-label={`${verb}: ${method.name}`}
          aria-disabled={action.busy}
          onClick={() => action.run(logIn)}
        >
          {action.busy && <Spinner />}
          {verb}
        </button>
      </div>
      {link && (
        <Notice severity="info" title={link.message}>
          <p class="mono">
            <SafeLink href={link.url}>{link.url}</SafeLink>
          </p>
        </Notice>
      )}
      <FailureNotice failure={action.failure} />
    </li>
  );
}
