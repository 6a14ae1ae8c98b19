import { X } from "lucide-preact";
import { useLayoutEffect } from "preact/hooks";
import { AgentsPage } from "./agents/agents-page";
import { ProfilePage } from "./agents/profile-page";
import { RulesPage } from "./agents/rules-page";
import { SessionPage } from "./conversation/session-page";
import { ImportPage } from "./history/import-page";
import { SearchPage } from "./history/search-page";
import { NewSessionPage } from "./sessions/new-session-page";
import { PairingPage } from "./sessions/pairing-page";
import { Sidebar } from "./sessions/sidebar";
import { navigate, route } from "./state/route";
import { server, storage } from "./state/server";
import { sessions, sessionsLoaded } from "./state/sessions";
import { toast } from "./state/toasts";
import { IconButton } from "./ui/controls";
import { closeDialog, dialog } from "./ui/dialog";
import { Contained, Notice } from "./ui/failure";
import { Page } from "./ui/page";
import { useShortcut } from "./ui/shortcuts";

export function App() {
  useShortcut("N", () => navigate("#/new"));
  useShortcut("K", () => navigate("#/search"));
  const { page, id } = route.value;
  // A dialog acts on the page that opened it.
  useLayoutEffect(closeDialog, [page, id]);
  const status = server.status.value;
  const neverReached = status === "offline" && !server.epoch.value;
  if (status === "unpaired" || status === "refused" || neverReached) return <PairingPage />;
  // A narrow window has room for the list or a page. With no session yet, the page is the more useful.
  const showsList = page === "sessions" || (!page && (sessions.value.length > 0 || !sessionsLoaded.value));
  return (
    <div class="app" data-shows={showsList ? "list" : "page"} data-status={status}>
      <Banners />
      <Sidebar />
      <main>
        <Contained key={`${page}/${id}`} fallback={() => <BrokenPage />}>
          <RoutedPage />
        </Contained>
      </main>
      {dialog.value}
      <Toast />
    </div>
  );
}

function RoutedPage() {
  const { page, id } = route.value;
  switch (page) {
    case "s":
      return <SessionPage id={id} />;
    case "agents":
      return id ? <ProfilePage id={id} /> : <AgentsPage />;
    case "search":
      return <SearchPage />;
    case "import":
      return <ImportPage />;
    case "rules":
      return <RulesPage />;
    default:
      return <NewSessionPage />;
  }
}

function BrokenPage() {
  return (
    <Page title="Something went wrong">
      <Notice severity="error">
        This page could not be drawn. Nothing is lost: reload it, or read the session with turnlog show.
      </Notice>
    </Page>
  );
}

function Banners() {
  return (
    <div class="banners" role="status">
      {server.status.value === "offline" && (
        <p>
          <strong>Offline.</strong> Reconnecting to turnlog…
          <button type="button" class="text-button" onClick={() => server.retryNow()}>
            Try now
          </button>
        </p>
      )}
      {!storage.value.ok && (
        <p>
          <strong>The log cannot be written.</strong> {storage.value.message}
        </p>
      )}
    </div>
  );
}

function Toast() {
  const shown = toast.value;
  const dismiss = () => {
    toast.value = undefined;
  };
  return (
    <div class="toasts" aria-live="polite">
      {shown && (
        <div class="toast" data-error={shown.isError}>
          <span>{shown.text}</span>
          <IconButton icon={X} label="Dismiss" onClick={dismiss} />
        </div>
      )}
    </div>
  );
}
