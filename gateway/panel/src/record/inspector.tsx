import { Braces } from "lucide-preact";
import { useState } from "preact/hooks";
import { idOf, usePlace } from "../conversation/context";
import { textOf } from "../fold/content";
import type { ItemId } from "../protocol/methods";
import type { Logged, Message, SessionEvent, ToolCall } from "../protocol/types";
import { server } from "../state/server";
import { Output } from "../text/output";
import { Disclosure, IconButton } from "../ui/controls";
import { Dialog, openDialog } from "../ui/dialog";
import { FailureNotice } from "../ui/failure";
import { json } from "../ui/format";
import { useQuery } from "../ui/hooks";

export function InspectButton({ item }: { item: Message | ToolCall }) {
  const { sessionId } = usePlace();
  const inspect = () => openDialog(<Inspector sessionId={sessionId} id={idOf(item)} />);
  return <IconButton class="inspect" icon={Braces} label="Inspect events" onClick={inspect} />;
}

function Inspector({ sessionId, id }: { sessionId: string; id: ItemId }) {
  return (
    <Dialog title="Events" kind="drawer">
      <p class="hint">
        As stored in the log, for {"messageId" in id ? "message" : "tool call"} <code>{Object.values(id)}</code>
      </p>
      <div>
        <EventPage sessionId={sessionId} id={id} after={0} />
      </div>
    </Dialog>
  );
}

const pageRows = 200;

/** The events after a seq, ending in a button that is replaced by the next ones. */
function EventPage({ sessionId, id, after }: { sessionId: string; id: ItemId; after: number }) {
  const { value, failure } = useQuery(() => server.call("ui/session.inspect", { sessionId, ...id, after }), []);
  const [continued, setContinued] = useState(false);
  if (!value) return <FailureNotice failure={failure} />;
  const events = value.events.slice(0, pageRows);
  return (
    <>
      {events.map((logged) => (
        <EventRow key={logged.seq} logged={logged} open={!after && events.length === 1} />
      ))}
      {continued ? (
        <EventPage sessionId={sessionId} id={id} after={events.at(-1)?.seq ?? after} />
      ) : (
        (value.hasMore || value.events.length > pageRows) && (
          <button type="button" class="more" onClick={() => setContinued(true)}>
            Show more events
          </button>
        )
      )}
    </>
  );
}

function gist(event: SessionEvent) {
  if (event.type === "message") return textOf(event.content);
  if (event.type === "tool_call") return event.status ?? event.title ?? event.mode;
  return event.type === "permission_outcome" ? `by ${event.by}` : "";
}

const preciseTime = new Intl.DateTimeFormat(undefined, {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
  hourCycle: "h23",
});

function EventRow({ logged, open }: { logged: Logged; open: boolean }) {
  const summary = (
    <>
      <span class="event-seq">{logged.seq}</span>
      <strong>{logged.event.type}</strong>
      <span class="ellipsis">{gist(logged.event)?.slice(0, 100)}</span>
      <time dateTime={logged.at}>{preciseTime.format(new Date(logged.at))}</time>
    </>
  );
  return (
    <Disclosure class="event" summary={summary} open={open}>
      {() => <Output text={json(logged)} />}
    </Disclosure>
  );
}
