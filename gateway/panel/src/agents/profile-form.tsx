import { Plus, X } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Profile } from "../protocol/methods";
import { FolderField } from "../sessions/folder-field";
import { loadProfiles } from "../state/profiles";
import { server } from "../state/server";
import { Field, IconButton } from "../ui/controls";
import { FormDialog } from "../ui/dialog";

/** Adds a profile, or edits one. `wanted` names variables that a login needs. */
export function ProfileForm({ profile, wanted = [] }: { profile?: Profile; wanted?: string[] }) {
  const stored = Object.keys(profile?.env ?? {});
  const [variables, setVariables] = useState(() =>
    [...new Set([...stored, ...wanted])].map((name) => ({ name, value: "" })),
  );
  const [defaultCwd, setDefaultCwd] = useState(profile?.defaultCwd ?? "");
  const argsText = profile?.args.join("\n") ?? "";
  const needsCommand = !profile?.agentId;

  async function save(values: FormData) {
    const text = (name: string) => String(values.get(name) ?? "");
    const typedArgs = text("args").replaceAll("\r\n", "\n");
    const named = variables.filter(({ name, value }) => name.trim() || value);
    const fields = {
      name: text("name").trim(),
      cmd: text("cmd").trim(),
      // Arguments that were not touched stay exact, even empty ones or those with line breaks.
      args:
        profile && typedArgs === argsText ? profile.args : typedArgs.split("\n").flatMap((line) => line.trim() || []),
      env: Object.fromEntries(named.map(({ name, value }) => [name.trim(), value])),
      defaultCwd: defaultCwd.trim(),
    };
    if (profile) await server.call("ui/agents.update_profile", { id: profile.id, ...fields });
    else await server.call("ui/agents.create_profile", { custom: true, ...fields });
    await loadProfiles();
  }

  return (
    <FormDialog title={profile ? "Edit profile" : "Add profile"} verb="Save" onSubmit={save}>
      <Field label="Name">
        <input name="name" required autofocus defaultValue={profile?.name} />
      </Field>
      <Field
        label="Command"
        hint={needsCommand ? "A program that speaks ACP on stdio." : "Leave empty to use the agent's own."}
      >
        <input name="cmd" class="mono" required={needsCommand} spellcheck={false} defaultValue={profile?.cmd} />
      </Field>
      <Field label="Arguments" hint="One on each line, without quotes.">
        <textarea name="args" class="mono" rows={2} spellcheck={false} defaultValue={argsText} />
      </Field>
      <FolderField label="Default folder" value={defaultCwd} onChange={setDefaultCwd} />
      <fieldset class="field">
        <legend class="field-label">Environment</legend>
        {variables.map((variable, index) => {
          const change = (part: object) => setVariables(variables.with(index, { ...variable, ...part }));
          return (
            <div key={index} class="input-row">
              <input
                class="mono"
                aria-label="Variable name"
                placeholder="NAME"
                value={variable.name}
                onInput={(event) => change({ name: event.currentTarget.value })}
              />
              <input
                type="password"
                autocomplete="off"
                aria-label="Variable value"
                placeholder={stored.includes(variable.name) ? "unchanged" : "value"}
                value={variable.value}
                onInput={(event) => change({ value: event.currentTarget.value })}
              />
              <IconButton
                icon={X}
                label="Remove variable"
                onClick={() => setVariables(variables.toSpliced(index, 1))}
              />
            </div>
          );
        })}
        <div class="buttons">
          <button type="button" class="button" onClick={() => setVariables([...variables, { name: "", value: "" }])}>
            <Plus /> Add variable
          </button>
        </div>
      </fieldset>
    </FormDialog>
  );
}
