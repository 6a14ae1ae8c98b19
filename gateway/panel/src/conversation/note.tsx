import { Dot } from "lucide-preact";
import type { Logged, SessionEvent } from "../protocol/types";
import { sessionHref } from "../state/route";
import { Output } from "../text/output";
import { Disclosure } from "../ui/controls";
import { FailureNotice, Notice, RestartButton } from "../ui/failure";
import { count, json } from "../ui/format";
import { usePlace } from "./context";

/** A quiet row that opens to the data behind it. */
export function RawRow({ label, value }: { label: string; value: unknown }) {
  const summary = (
    <>
      <Dot /> <span class="ellipsis">{label}</span>
    </>
  );
  return (
    <Disclosure class="quiet" summary={summary}>
      {() => <Output text={json(value)} />}
    </Disclosure>
  );
}

export function NoteRow({ note: { event } }: { note: Logged }) {
  const { profileId } = usePlace();
  switch (event.type) {
    case "error":
      return <FailureNotice failure={event.error} profileId={profileId} />;
    case "notice":
      return (
        <Notice severity={event.severity} title={event.title}>
          {event.description && <p>{event.description}</p>}
          <div class="buttons">{event.restart && <RestartButton profileId={event.restart} />}</div>
        </Notice>
      );
    case "context_lost":
    case "session_forked": {
      const { messages = 0, omitted = 0 } = event.carried ?? {};
      return (
        <Notice
          severity={omitted ? "warning" : "info"}
          title={event.forkedFrom ? "Forked here" : "The agent could not resume, and starts afresh"}
        >
          <p>
            The agent gets a transcript of {count(messages, "message")}
            {omitted > 0 && `; ${omitted.toLocaleString()} did not fit`}.{" "}
            {event.forkedFrom && <a href={sessionHref(event.forkedFrom)}>Open the original</a>}
          </p>
          {event.reason && <p class="hint">{event.reason}</p>}
        </Notice>
      );
    }
    default:
      return <RawRow label={labelOf(event)} value={event} />;
  }
}

const answers: Record<string, string> = { accept: "answered", decline: "declined", cancel: "dismissed" };

function labelOf(event: SessionEvent) {
  switch (event.type) {
    case "session_resumed":
      return event.environmentChanged ? "Session resumed, in a different environment" : "Session resumed";
    case "session_closed":
      return "Session closed. A new message reopens it.";
    case "elicitation_request":
      return `Asked: ${event.message}`;
    case "elicitation_outcome":
      return `Question ${answers[event.action] ?? event.action}`;
    case "compaction":
      return `Compacting the context${event.status ? `: ${event.status.replaceAll("_", " ")}` : ""}`;
    case "subagent":
      return event.title ? `Subagent: ${event.title}` : "Subagent update";
    case "unknown":
      return `Unknown update${event.sessionUpdate ? `: ${event.sessionUpdate}` : ""}`;
    default:
      return event.type.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
  }
}
