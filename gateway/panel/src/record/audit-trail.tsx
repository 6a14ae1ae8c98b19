import { useState } from "preact/hooks";
import { type Place, PlaceContext, usePlace, useWhole } from "../conversation/context";
import { DecisionLine, ToolIcon } from "../conversation/tool-call";
import { commandOf, commandOfCall, diffsOf } from "../conversation/tool-facts";
import { isFinished } from "../fold/state";
import type { ToolCall } from "../protocol/types";
import { sessionHref } from "../state/route";
import { server } from "../state/server";
import { closeDialog, Dialog } from "../ui/dialog";
import { Contained, FailureNotice } from "../ui/failure";
import { fullTime, relativePath, revealHidden } from "../ui/format";
import { useQuery } from "../ui/hooks";

const changingKinds = ["execute", "edit", "delete", "move"];

const belongsInTrail = (call: ToolCall) =>
  changingKinds.includes(call.kind ?? "") ||
  !!(call.decisions?.length || call.terminal || commandOfCall(call) || diffsOf(call.content).length);

export function AuditTrail({ place }: { place: Place }) {
  return (
    <Dialog title="Audit trail" kind="drawer">
      <p class="hint">Every command, edit and permission in this session, newest first.</p>
      <PlaceContext value={place}>
        <ol class="trail">
          <TrailPage />
        </ol>
      </PlaceContext>
    </Dialog>
  );
}

/** Reads back from `before` until it finds calls for the trail, or reaches the session's start. */
async function findCalls(sessionId: string, before?: number) {
  for (;;) {
    const page = await server.call("ui/session.snapshot", { sessionId, before });
    const calls = page.toolCalls.filter(belongsInTrail).reverse();
    before = Math.min(page.messages[0]?.seq ?? Infinity, page.toolCalls[0]?.seq ?? Infinity);
    if (calls.length || !page.hasMore) return { calls, next: page.hasMore ? before : undefined };
  }
}

function TrailPage({ before }: { before?: number }) {
  const { sessionId } = usePlace();
  const { value, failure } = useQuery(() => findCalls(sessionId, before), []);
  const [continued, setContinued] = useState(false);
  if (!value) return <li class="empty">{failure ? <FailureNotice failure={failure} /> : "Loading…"}</li>;
  return (
    <>
      {value.calls.map((call) => (
        <li key={call.toolCallId}>
          <Contained fallback={() => call.title}>
            <TrailEntry call={call} />
          </Contained>
        </li>
      ))}
      {!value.calls.length && <li class="empty">{before ? "Nothing earlier." : "No commands or edits yet."}</li>}
      {value.next !== undefined &&
        (continued ? (
          <TrailPage before={value.next} />
        ) : (
          <li>
            <button type="button" class="more" onClick={() => setContinued(true)}>
              Show earlier
            </button>
          </li>
        ))}
    </>
  );
}

function TrailEntry({ call: preview }: { call: ToolCall }) {
  const { sessionId, cwd } = usePlace();
  // A snapshot leaves out a very long command or diff, which must not keep it out of the trail.
  const { whole: call } = useWhole(preview, !commandOf(preview.raw?.input));
  const paths = new Set(
    [...diffsOf(call.content), ...(call.locations ?? [])].map(({ path }) => relativePath(path, cwd)),
  );
  const subject = commandOfCall(call) || [...paths].join("\n") || call.title || "Tool call";
  return (
    <>
      <ToolIcon kind={call.kind} />
      <div class="trail-body">
        <a class="mono plain" href={sessionHref(sessionId, call.seq)} onClick={closeDialog}>
          {revealHidden(subject.slice(0, 2000))}
          {subject.length > 2000 && "…"}
        </a>
        <p class="hint">
          <time dateTime={call.at}>{fullTime(call.at)}</time> ·{" "}
          <span class="tool-status" data-status={call.status}>
            {call.status.replaceAll("_", " ")}
          </span>
        </p>
        {call.decisions?.map((decision) => <DecisionLine key={decision.requestId} decision={decision} />) ?? (
          <p class="hint">{isFinished(call.status) ? "No permission was asked of turnlog" : "No decision so far"}</p>
        )}
      </div>
    </>
  );
}
