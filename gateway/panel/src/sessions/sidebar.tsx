import { Bell, BellOff, Bot, Ellipsis, Import, LogOut, Search, ShieldCheck, SquarePen } from "lucide-preact";
import { memo } from "preact/compat";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Summary } from "../protocol/types";
import { notifying, setNotifying, unread } from "../state/attention";
import { agentOf } from "../state/profiles";
import { navigate, route, sessionHref } from "../state/route";
import { forgetServer } from "../state/server";
import { loadOlderSessions, nameOf, olderThan, sessions, sessionsLoaded } from "../state/sessions";
import { report } from "../state/toasts";
import { Menu, moveFocusByArrows, Spinner } from "../ui/controls";
import { baseName, fullTime, shortTime } from "../ui/format";
import { shortcutName, useShortcut } from "../ui/shortcuts";

export function Sidebar() {
  const { page } = route.value;
  const link = (name: string) => ({ href: `#/${name}`, "aria-current": page === name ? ("page" as const) : undefined });
  return (
    <nav class="sidebar" aria-label="Sessions">
      <div class="sidebar-head">
        <img src="/icon.svg" alt="" width="18" height="18" />
        <span class="brand">turnlog</span>
        <a class="icon-button" href="#/search" aria-label="Search" title={`Search (${shortcutName("K")})`}>
          <Search />
        </a>
        <a class="icon-button" href="#/new" aria-label="New session" title={`New session (${shortcutName("N")})`}>
          <SquarePen />
        </a>
      </div>
      <SessionList />
      <div class="sidebar-foot">
        <a {...link("agents")}>
          <Bot /> Agents
        </a>
        <a {...link("rules")}>
          <ShieldCheck /> Rules
        </a>
        <a {...link("import")}>
          <Import /> Import
        </a>
        <Menu
          icon={Ellipsis}
          label="Settings"
          items={[
            notifying.value
              ? { label: "Turn off notifications", icon: BellOff, run: () => setNotifying(false) }
              : { label: "Turn on notifications", icon: Bell, run: () => setNotifying(true) },
            { label: "Forget this server's token", icon: LogOut, run: forgetServer },
          ]}
        />
      </div>
    </nav>
  );
}

function SessionList() {
  const all = sessions.value;
  // Those that need the user come first, so they cannot scroll out of sight.
  const ordered = [...all.filter(({ questions }) => questions > 0), ...all.filter(({ questions }) => !questions)];

  const ref = useRef<HTMLUListElement>(null);
  const focusFirst = () => ref.current?.querySelector("a")?.focus();
  const hasWindow = route.value.page === "sessions";
  useShortcut("L", () => (ref.current?.checkVisibility() ? focusFirst() : navigate("#/sessions")));
  useLayoutEffect(() => {
    if (hasWindow) focusFirst();
  }, [hasWindow]);

  return (
    <ul ref={ref} class="session-list" onKeyDown={moveFocusByArrows}>
      {ordered.map((session) => (
        <SessionRow
          key={session.id}
          session={session}
          current={route.value.id === session.id}
          isUnread={unread.value.has(session.id)}
        />
      ))}
      {sessionsLoaded.value && !all.length && <li class="empty">No sessions yet.</li>}
      {olderThan.value && (
        <li>
          <button type="button" class="more" onClick={() => loadOlderSessions().catch(report)}>
            Show older sessions
          </button>
        </li>
      )}
    </ul>
  );
}

function stateOf({ questions, state, status, stopReason }: Summary, isUnread: boolean) {
  if (questions > 0) return { tone: "waiting", label: "Needs you" };
  if (state !== "idle") return { tone: "running", label: "Working" };
  if (status === "closed") return { tone: "closed", label: "Closed" };
  if (stopReason === "error" || stopReason === "timeout") return { tone: "failed", label: "Failed" };
  return isUnread ? { tone: "unread", label: "Done" } : undefined;
}

const SessionRow = memo(({ session, current, isUnread }: { session: Summary; current: boolean; isUnread: boolean }) => {
  const state = stateOf(session, isUnread);
  return (
    <li>
      <a class="session-row" href={sessionHref(session.id)} aria-current={current && "page"} data-tone={state?.tone}>
        <span class="session-name">{nameOf(session)}</span>
        <time dateTime={session.updatedAt} title={fullTime(session.updatedAt)}>
          {shortTime(session.updatedAt)}
        </time>
        <span class="session-place" title={session.cwd}>
          {[agentOf(session), baseName(session.cwd)].filter(Boolean).join(" · ")}
        </span>
        {state && (
          <span class="session-state">
            {state.tone === "running" && <Spinner />}
            {state.label}
          </span>
        )}
      </a>
    </li>
  );
});
