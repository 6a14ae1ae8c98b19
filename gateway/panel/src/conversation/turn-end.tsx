import { FileDiff as FileDiffIcon, GitFork } from "lucide-preact";
import { type Entry, isMessage, isToolCall } from "../fold/timeline";
import { ForkDialog } from "../history/session-dialogs";
import type { Logged, ToolCall } from "../protocol/types";
import { DiffStat, DiffView } from "../text/diff";
import { Disclosure, IconButton } from "../ui/controls";
import { openDialog } from "../ui/dialog";
import { FailureNotice } from "../ui/failure";
import { count, duration, fullTime, relativePath } from "../ui/format";
import { usePlace, useWhole } from "./context";
import { diffsOf } from "./tool-facts";

const endings: Record<string, string> = {
  end_turn: "Done",
  cancelled: "Stopped",
  error: "Failed",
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
  const took = prompt ? Date.parse(end.at) - Date.parse(prompt.at) : 0;
  const isSilent = empty && stopReason === "end_turn";
  const edits = turn.filter(isToolCall).filter(({ status }) => status === "completed");
  const paths = [...new Set(edits.flatMap(({ content }) => diffsOf(content).map(({ path }) => path)))];
  return (
    <div class="turn-end">
      {paths.length > 0 && (
        <section class="edits" aria-label="Edits in this turn">
          <p class="edits-head">
            {count(paths.length, "file")} changed{!prompt && " in the part shown"}
          </p>
          {paths.map((path) => (
            <FileEdits key={path} path={path} calls={edits.filter((call) => diffsTo(path, call).length)} />
          ))}
        </section>
      )}
      <p class="turn-status" title={fullTime(end.at)}>
        {isSilent
          ? "The agent ended its turn without a reply. Its stderr may say why."
          : (endings[stopReason] ?? stopReason)}
        {took >= 1000 && ` · ${duration(took)}`}
        <IconButton
          icon={GitFork}
          label="Fork from here"
          onClick={() => openDialog(<ForkDialog place={place} atSeq={end.seq} />)}
        />
      </p>
    </div>
  );
}

const diffsTo = (path: string, call: ToolCall) => diffsOf(call.content).filter((diff) => diff.path === path);

function FileEdits({ path, calls }: { path: string; calls: ToolCall[] }) {
  const { cwd } = usePlace();
  const summary = (
    <>
      <FileDiffIcon />
      <span class="ellipsis mono" title={path}>
        {relativePath(path, cwd)}
      </span>
      {!calls.some(({ truncated }) => truncated) && <DiffStat diffs={calls.flatMap((call) => diffsTo(path, call))} />}
    </>
  );
  return (
    <Disclosure summary={summary}>
      {() => calls.map((call) => <CallDiffs key={call.toolCallId} path={path} call={call} />)}
    </Disclosure>
  );
}

function CallDiffs({ path, call }: { path: string; call: ToolCall }) {
  const { whole, isPreview, failure } = useWhole(call);
  if (isPreview) return failure ? <FailureNotice failure={failure} /> : <p class="diff-wait">Loading…</p>;
  return diffsTo(path, whole).map((diff, index) => <DiffView key={index} diff={diff} />);
}
