import { useComputed } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { focusComposer } from "../composer/focus";
import type { LiveSession } from "../state/live-session";
import { shortcutName, useShortcut } from "../ui/shortcuts";
import { ElicitationCard } from "./elicitation-card";
import { PermissionCard } from "./permission-card";

/**
 * The oldest open question. A card never takes the focus by itself, and each is a new element, so a key meant for
 * the composer or for the last card cannot land on one of its buttons.
 */
export function Questions({ session }: { session: LiveSession }) {
  const permissions = useComputed(() => session.state.value.pendingPermissions).value;
  const elicitations = useComputed(() => session.state.value.pendingElicitations).value;
  const open = [...permissions, ...elicitations].sort((a, b) => a.seq - b.seq);
  const first = open[0];

  const ref = useRef<HTMLDivElement>(null);
  useShortcut("A", () => ref.current?.querySelector<HTMLElement>(".card")?.focus());
  const hadFocus = ref.current?.contains(document.activeElement);
  useLayoutEffect(() => {
    if (hadFocus) focusComposer();
  }, [first?.requestId]);

  return (
    <div ref={ref} class="questions">
      <span class="unseen" role="status">
        {first && `The agent has a question. Press ${shortcutName("A")} to go to it.`}
      </span>
      {first &&
        ("options" in first ? (
          <PermissionCard key={first.requestId} request={first} others={open.length - 1} />
        ) : (
          <ElicitationCard key={first.requestId} request={first} others={open.length - 1} />
        ))}
    </div>
  );
}
