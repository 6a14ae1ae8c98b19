import { useLayoutEffect, useMemo } from "preact/hooks";
import { Composer } from "../composer/composer";
import { Queue } from "../composer/queue";
import { Questions } from "../questions/questions";
import { Draft } from "../state/draft";
import { LiveSession } from "../state/live-session";
import { Contained, FailureNotice } from "../ui/failure";
import { Page } from "../ui/page";
import { PlaceContext } from "./context";
import { Conversation } from "./conversation";
import { PlanStrip } from "./plan";
import { SessionHeader } from "./session-header";

export function SessionPage({ id }: { id: string }) {
  const session = useMemo(() => new LiveSession(id), [id]);
  const draft = useMemo(() => new Draft(id), [id]);
  useLayoutEffect(() => session.open(), [session]);
  const { cwd, profileId } = session.summary.value ?? {};
  const place = useMemo(() => ({ sessionId: id, cwd, profileId }), [id, cwd, profileId]);

  if (session.failure.value) {
    return (
      <Page title="Session unavailable">
        <FailureNotice failure={session.failure.value}>
          <button type="button" class="button" onClick={() => session.follow()}>
            Try again
          </button>
          <a class="button" href="#/new">
            New session
          </a>
        </FailureNotice>
      </Page>
    );
  }
  return (
    <PlaceContext value={place}>
      <SessionHeader session={session} />
      <Conversation session={session} draft={draft} />
      <div class="dock">
        <Contained fallback={() => null}>
          <PlanStrip session={session} />
        </Contained>
        <Questions session={session} />
        <Queue session={session} draft={draft} />
        <Composer session={session} draft={draft} />
      </div>
    </PlaceContext>
  );
}
