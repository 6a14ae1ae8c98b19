import { ArrowDown } from "lucide-preact";
import { memo } from "preact/compat";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Entry, isMessage, isToolCall, isTurnEnd } from "../fold/timeline";
import type { Draft } from "../state/draft";
import type { LiveSession } from "../state/live-session";
import { outbox } from "../state/outbox";
import { agentOf } from "../state/profiles";
import { route, sessionHref } from "../state/route";
import { report } from "../state/toasts";
import { Contained, FailureNotice } from "../ui/failure";
import { useAction } from "../ui/hooks";
import { Activity } from "./activity";
import { MessageRow } from "./message";
import { NoteRow, RawRow } from "./note";
import { OutgoingRow } from "./outgoing";
import { useFollowing } from "./scrolling";
import { ToolCallRow } from "./tool-call";
import { TurnEnd } from "./turn-end";

export function Conversation({ session, draft }: { session: LiveSession; draft: Draft }) {
  const { ref, showsEnd, toEnd } = useFollowing(session);
  const paging = useAction();
  const inExcerpt = session.inExcerpt.value;
  const outgoing = outbox.value.filter(({ sessionId }) => sessionId === session.id);
  const hit = useHit(session);

  function toLatest() {
    if (route.value.params.has("at")) location.replace(sessionHref(session.id));
    session.leaveExcerpt();
    toEnd();
  }
  const lastSent = outgoing.at(-1)?.key;
  useLayoutEffect(() => {
    if (lastSent) toLatest();
  }, [lastSent]);

  async function showEarlier() {
    session.atEnd = false;
    const first = ref.current?.querySelector(".entry");
    const top = first?.getBoundingClientRect().top ?? 0;
    await session.loadEarlier();
    // The browser keeps the reader's place by itself, except at the very top.
    await new Promise(requestAnimationFrame);
    ref.current?.scrollBy(0, (first?.getBoundingClientRect().top ?? 0) - top);
  }

  return (
    <div class="conversation">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and must do so by keyboard */}
      <section ref={ref} class="conversation-scroll" tabIndex={0} aria-label="Conversation">
        <div class="entries">
          {session.hasEarlier.value && (
            <button type="button" class="more" onClick={() => paging.run(showEarlier)}>
              Show earlier
            </button>
          )}
          <FailureNotice failure={paging.failure} />
          <Entries session={session} hit={hit} isSending={outgoing.length > 0} />
          {inExcerpt ? (
            <button type="button" class="more" onClick={() => paging.run(() => session.loadLater())}>
              Show later
            </button>
          ) : (
            <>
              <Activity session={session} />
              {outgoing.map((entry) => (
                <OutgoingRow key={entry.key} entry={entry} draft={draft} />
              ))}
            </>
          )}
        </div>
      </section>
      {(inExcerpt || !showsEnd) && (
        <button type="button" class="button to-latest" onClick={toLatest}>
          <ArrowDown /> Latest
        </button>
      )}
    </div>
  );
}

/** The seq that the address points at, once its entry has been loaded. */
function useHit(session: LiveSession) {
  const wanted = Number(route.value.params.get("at"));
  const loaded = session.loaded.value;
  const [hit, setHit] = useState(0);
  useEffect(() => {
    if (!loaded || !(Number.isSafeInteger(wanted) && wanted > 0)) return setHit(0);
    session.atEnd = false;
    session.reveal(wanted).then((shown) => setHit(shown ? wanted : 0), report);
  }, [wanted, loaded]);
  return hit;
}

function Entries({ session, hit, isSending }: { session: LiveSession; hit: number; isSending: boolean }) {
  const entries = session.entries.value;
  if (!entries.length) {
    if (!session.loaded.value || isSending) return null;
    return (
      <div class="blank">
        <h2>What should {agentOf(session.summary.value)} do?</h2>
        <p class="mono">{session.summary.value?.cwd}</p>
      </div>
    );
  }
  const target = entries.find(({ seq }) => seq === hit);
  const streaming = session.running.value && entries.at(-1);
  const asking = session.state.value.pendingPermissions.map(({ toolCall }) => toolCall.toolCallId);
  let turnStart = 0;
  return entries.map((entry, index) => {
    let turn: Entry[] | undefined;
    if (isTurnEnd(entry)) {
      turn = entries.slice(turnStart, index);
      turnStart = index + 1;
    }
    return (
      <Row
        key={entry.seq}
        entry={entry}
        turn={turn}
        isHit={entry === target}
        isLast={entry === streaming}
        isAsking={isToolCall(entry) && asking.includes(entry.toolCallId)}
      />
    );
  });
}

interface RowProps {
  entry: Entry;
  /** For the end of a turn: the turn's entries. */
  turn?: Entry[];
  isHit: boolean;
  /** Whether it is the last entry of a running turn. */
  isLast: boolean;
  /** Whether it is a tool call that waits for permission. */
  isAsking: boolean;
}

const Row = memo(
  ({ entry, turn, isHit, isLast, isAsking }: RowProps) => {
    const ref = useRef<HTMLDivElement>(null);
    useEffect(() => {
      if (isHit) ref.current?.scrollIntoView({ block: "start" });
    }, [isHit]);
    return (
      <div ref={ref} class="entry" aria-current={isHit ? "location" : undefined}>
        <Contained fallback={() => <RawRow label="An entry that cannot be shown" value={entry} />}>
          {isMessage(entry) ? (
            <MessageRow message={entry} streaming={isLast} isHit={isHit} />
          ) : isToolCall(entry) ? (
            <ToolCallRow call={entry} isHit={isHit} isAsking={isAsking} />
          ) : turn ? (
            <TurnEnd end={entry} turn={turn} />
          ) : (
            <NoteRow note={entry} />
          )}
        </Contained>
      </div>
    );
  },
  (a, b) =>
    a.entry === b.entry &&
    a.isHit === b.isHit &&
    a.isLast === b.isLast &&
    a.isAsking === b.isAsking &&
    a.turn?.length === b.turn?.length &&
    (a.turn ?? []).every((entry, index) => entry === b.turn?.[index]),
);
