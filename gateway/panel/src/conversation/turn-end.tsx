import { GitFork } from "lucide-preact";
import { type Entry, isMessage, isToolCall } from "../fold/timeline";
import { ForkDialog } from "../history/session-dialogs";
import type { Logged } from "../protocol/types";
import { IconButton } from "../ui/controls";
import { openDialog } from "../ui/dialog";
import { duration, fullTime } from "../ui/format";
import { usePlace } from "./context";
import { TurnEdits } from "./turn-edits";

const endings: Record<string, string> = {
  end_turn: "Done",
  cancelled: "Stopped",
  error: "Failed",
  interrupted: "Interrupted",
  forked: "Cut short by the fork",
  timeout: "Timed out",
  max_tokens: "Cut off at the token limit. Ask it to continue.",
  max_turn_requests: "Cut off at the limit of requests. Ask it to continue.",
  refusal: "The agent refused. Try rewording the request.",
};

/** Closes a turn: how it ended, and the edits that were made in it, by file. */
export function TurnEnd({ end, turn }: { end: Logged; turn: Entry[] }) {
  const place = usePlace();
  if (end.event.type !== "state") return null;
  const { stopReason = "end_turn", empty } = end.event;
  const prompt = turn.find((entry) => isMessage(entry) && entry.role === "user");
  // An interrupted turn may be closed only at the next start, so its length is unknown.
  const wasInterrupted = turn.some(
    (entry) => "event" in entry && entry.event.type === "error" && entry.event.error.code === "interrupted",
  );
  const took = prompt && !wasInterrupted ? Date.parse(end.at) - Date.parse(prompt.at) : 0;
  const isSilent = empty && stopReason === "end_turn";
  return (
    <>
      <TurnEdits calls={turn.filter(isToolCall).filter(({ status }) => status === "completed")} isPartial={!prompt} />
      <p class="turn-status" title={fullTime(end.at)}>
        {isSilent
          ? "The agent ended its turn without a reply. Its stderr may say why."
          : (endings[wasInterrupted ? "interrupted" : stopReason] ?? stopReason)}
        {took >= 1000 && ` · ${duration(took)}`}
        <IconButton
          icon={GitFork}
          label="Fork from here"
          onClick={() => openDialog(<ForkDialog place={place} atSeq={end.seq} />)}
        />
      </p>
    </>
  );
}
