import { useComputed } from "@preact/signals";
import { Circle, CircleCheck, CircleDot, ListChecks } from "lucide-preact";
import type { LiveSession } from "../state/live-session";
import { Markdown } from "../text/markdown";
import { Disclosure } from "../ui/controls";

/** The agent's current plan, folded to the step that it is on. */
export function PlanStrip({ session }: { session: LiveSession }) {
  const plan = useComputed(() => session.state.value.plan).value;
  const entries = plan?.entries ?? [];
  if (!plan || !(entries.length || plan.markdown || plan.path)) return null;
  const open = entries.filter(({ status }) => status !== "completed");
  const current = open.find(({ status }) => status === "in_progress") ?? open[0];
  const summary = (
    <>
      <ListChecks />
      <strong>Plan</strong>
      {entries.length > 0 && (
        <span class="numeric">
          {entries.length - open.length}/{entries.length}
        </span>
      )}
      <span class="ellipsis plan-current">{current?.content ?? plan.path}</span>
    </>
  );
  return (
    <Disclosure class="plan" summary={summary}>
      {() => (
        <>
          {plan.markdown && <Markdown text={plan.markdown} />}
          <ol>
            {entries.map(({ content, status }, index) => {
              const Icon = status === "completed" ? CircleCheck : status === "in_progress" ? CircleDot : Circle;
              return (
                <li key={index} data-status={status}>
                  <Icon role="img" aria-label={status.replace("_", " ")} />
                  {content}
                </li>
              );
            })}
          </ol>
        </>
      )}
    </Disclosure>
  );
}
