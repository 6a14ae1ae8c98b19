import { useComputed } from "@preact/signals";
import { ArrowUp, Pencil, X } from "lucide-preact";
import { textOf } from "../fold/content";
import type { QueuedPrompt } from "../protocol/types";
import type { Draft } from "../state/draft";
import type { LiveSession } from "../state/live-session";
import { server } from "../state/server";
import { report } from "../state/toasts";
import { IconButton } from "../ui/controls";
import { focusComposer } from "./focus";

export function Queue({ session, draft }: { session: LiveSession; draft: Draft }) {
  const queue = useComputed(() => session.state.value.queue).value;
  if (!queue.length) return null;
  const sessionId = session.id;
  const send = (queueId: string) => server.call("ui/session.queue.send", { sessionId, queueId });
  const withdraw = (queueId: string) =>
    server.call("ui/session.queue.withdraw", { sessionId, queueId }).then(focusComposer);
  const edit = ({ queueId, prompt = [] }: QueuedPrompt) => withdraw(queueId).then(() => draft.restore(prompt));
  return (
    <ol class="queue" aria-label="Queued prompts">
      {queue.map((queued) => {
        const { queueId, status, prompt } = queued;
        const isHeld = status === "held";
        return (
          <li key={queueId}>
            <span class="badge" title={isHeld ? "The last turn did not finish, so this waits for you" : undefined}>
              {isHeld ? "Held" : "Queued"}
            </span>
            <span class="ellipsis">{textOf(prompt).slice(0, 300) || "Attachments"}</span>
            {isHeld && <IconButton icon={ArrowUp} label="Send now" onClick={() => send(queueId).catch(report)} />}
            <IconButton icon={Pencil} label="Edit" onClick={() => edit(queued).catch(report)} />
            <IconButton icon={X} label="Withdraw" onClick={() => withdraw(queueId).catch(report)} />
          </li>
        );
      })}
    </ol>
  );
}
