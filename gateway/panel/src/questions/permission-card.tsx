import { Check, CheckCheck, CircleQuestionMark, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { usePlace } from "../conversation/context";
import { RawRow } from "../conversation/note";
import { CommandView, ToolContentView, ToolIcon } from "../conversation/tool-call";
import { commandOf, diffsOf, member } from "../conversation/tool-facts";
import type { PermissionRequest } from "../protocol/types";
import { server } from "../state/server";
import { DiffView } from "../text/diff";
import { Output } from "../text/output";
import { Contained, FailureNotice } from "../ui/failure";
import { count, json, relativePath, revealHidden } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Card, CardBody, useArmed } from "./card";

const headings = new Map<string | undefined, string>([
  ["execute", "Run this command?"],
  ["edit", "Make this edit?"],
  ["delete", "Delete this?"],
  ["move", "Move this?"],
  ["read", "Read this?"],
  ["fetch", "Fetch this?"],
]);

const iconOf = (kind: string) =>
  kind === "allow_once" ? Check : kind === "allow_always" ? CheckCheck : /^reject/.test(kind) ? X : CircleQuestionMark;

export function PermissionCard({ request, others }: { request: PermissionRequest; others: number }) {
  const { sessionId } = usePlace();
  const { requestId, toolCall, options, rememberable } = request;
  const [remember, setRemember] = useState(false);
  const action = useAction();
  const ready = useArmed() && !action.busy;

  function answer(optionId?: string) {
    const outcome = optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId };
    if (ready) void action.run(() => server.call("ui/permission.respond", { sessionId, requestId, outcome, remember }));
  }

  return (
    <Card
      label="Permission request"
      icon={<ToolIcon kind={toolCall.kind} />}
      heading={headings.get(toolCall.kind) ?? "Allow this?"}
      others={others}
    >
      <CardBody>
        <div class="subject stack tight">
          <Contained fallback={() => <Output text={json(toolCall)} />}>
            <Subject call={toolCall} />
          </Contained>
        </div>
      </CardBody>
      <FailureNotice failure={action.failure} />
      <div class="options">
        {options.map(({ optionId, name, kind }) => {
          const Icon = iconOf(kind);
          return (
            <button
              key={optionId}
              type="button"
              class="button option"
              data-kind={kind}
              aria-disabled={!ready}
              onClick={() => answer(optionId)}
            >
              <Icon />
              {name}
            </button>
          );
        })}
        {!options.some(({ kind }) => /^reject/.test(kind)) && (
          <button type="button" class="button option" aria-disabled={!ready} onClick={() => answer()}>
            <X /> Cancel the request
          </button>
        )}
      </div>
      {rememberable && (
        <label class="check hint">
          <input type="checkbox" checked={remember} onChange={() => setRemember(!remember)} />
          Remember for exactly this, in this folder
        </label>
      )}
    </Card>
  );
}

/** What would be done, from the most exact account that the agent gave. */
function Subject({ call }: { call: PermissionRequest["toolCall"] }) {
  const { cwd } = usePlace();
  const { rawInput, title } = call;
  const command = commandOf(rawInput) ?? (call.kind === "execute" ? title : undefined);
  const diffs = diffsOf(call.content);
  const patch = diffs.length ? undefined : member(rawInput, "diff");
  const folder = member(rawInput, "cwd");
  const lines = command?.split("\n").length ?? 0;
  const isExplained = command || diffs.length > 0 || typeof patch === "string";
  return (
    <>
      {title && title !== command && !diffs.length && <p class="plain">{revealHidden(title)}</p>}
      {command && (lines > 3 || command.length > 200) && (
        <p class="hint">
          {count(lines, "line")}, {count(command.length, "character")}. Read to the end.
        </p>
      )}
      {command && <CommandView command={command} />}
      {typeof folder === "string" && folder !== cwd && <p class="mono">in {revealHidden(folder)}</p>}
      {!diffs.length && !command && (
        <ul class="locations">
          {call.locations?.map(({ path }, index) => (
            <li key={index}>{revealHidden(relativePath(path, cwd))}</li>
          ))}
        </ul>
      )}
      {typeof patch === "string" && (
        <div class="file-diff">
          <DiffView diff={patch} />
        </div>
      )}
      <ToolContentView content={call.content} />
      {rawInput != null &&
        (isExplained ? <RawRow label="Raw input" value={rawInput} /> : <Output text={revealHidden(json(rawInput))} />)}
    </>
  );
}
