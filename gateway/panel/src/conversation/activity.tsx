import { useEffect, useState } from "preact/hooks";
import type { LiveSession } from "../state/live-session";
import { online } from "../state/server";
import { Spinner } from "../ui/controls";
import { RestartButton } from "../ui/failure";
import { duration } from "../ui/format";
import { usePlace } from "./context";

const quietAfterMs = 10_000;
const stalledAfterMs = 60_000;

/** Says that a turn is running, and for how long it has been silent. Its clock runs only then. */
export function Activity({ session }: { session: LiveSession }) {
  const { turn, at, activeToolCalls } = session.state.value;
  const working = turn.state === "running" && online.value;
  const { profileId } = usePlace();
  const [, tick] = useState(0);
  useEffect(() => {
    if (!working) return;
    const timer = setInterval(() => tick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [working]);

  const quiet = Date.now() - Date.parse(at);
  return (
    <div class="activity">
      {working && <Spinner />}
      <span role="status">{working && "Working"}</span>
      {working && quiet > quietAfterMs && <span>· quiet for {duration(quiet)}</span>}
      {working && quiet > stalledAfterMs && !activeToolCalls.length && profileId && (
        <RestartButton profileId={profileId} />
      )}
    </div>
  );
}
