import { useComputed } from "@preact/signals";
import type { LiveSession } from "../state/live-session";
import { money, shortNumber } from "../ui/format";

/** How full the context is, and what the session has cost. */
export function UsageMeter({ session }: { session: LiveSession }) {
  const usage = useComputed(() => session.state.value.usage).value;
  if (!usage) return null;
  const { used, size, cost } = usage;
  const percent = size > 0 ? Math.min(100, Math.round((100 * used) / size)) : undefined;
  const tokens = `${shortNumber(used)}${size > 0 ? ` of ${shortNumber(size)}` : ""} tokens`;
  return (
    <span class="usage numeric" title={`Context: ${tokens}`} data-full={(percent ?? 0) >= 85}>
      {percent !== undefined && (
        <svg viewBox="0 0 16 16" role="img" aria-label={`Context: ${tokens}`}>
          <circle cx="8" cy="8" r="6" />
          <circle cx="8" cy="8" r="6" pathLength="100" stroke-dasharray={`${percent} 100`} />
        </svg>
      )}
      {percent === undefined ? tokens : `${percent}%`}
      {cost && ` · ${money(cost)}`}
    </span>
  );
}
