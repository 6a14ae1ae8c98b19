import type { Draft } from "../state/draft";
import { discard, type Outgoing, submit } from "../state/outbox";
import { online } from "../state/server";
import { report } from "../state/toasts";
import { Spinner } from "../ui/controls";
import { FailureNotice } from "../ui/failure";
import { usePlace } from "./context";
import { PromptBlocks } from "./message";

/** A prompt on its way to the log, or one that the server refused. */
export function OutgoingRow({ entry, draft }: { entry: Outgoing; draft: Draft }) {
  const { profileId } = usePlace();
  function edit() {
    draft.restore(entry.prompt);
    discard(entry.key);
  }
  return (
    <div class="outgoing">
      <div class="message user">
        <div class="blocks">
          <PromptBlocks blocks={entry.prompt} />
        </div>
      </div>
      {!entry.failure && (
        <p class="activity" role="status">
          {online.value && <Spinner />}
          {online.value ? "Sending" : "Will be sent when turnlog is back"}
        </p>
      )}
      <FailureNotice failure={entry.failure} profileId={profileId}>
        <button type="button" class="button" onClick={() => submit(entry).catch(report)}>
          Send again
        </button>
        <button type="button" class="button" onClick={edit}>
          Edit
        </button>
      </FailureNotice>
    </div>
  );
}
