import { Archive, Download, Ellipsis, GitFork, Link, Pencil, ScrollText, Trash2 } from "lucide-preact";
import { exportSession } from "../history/export";
import { DeleteDialog, ForkDialog } from "../history/session-dialogs";
import { AuditTrail } from "../record/audit-trail";
import type { LiveSession } from "../state/live-session";
import { agentOf } from "../state/profiles";
import { sessionHref } from "../state/route";
import { server } from "../state/server";
import { nameOf } from "../state/sessions";
import { inform } from "../state/toasts";
import { copyText } from "../ui/clipboard";
import { Field, IconButton, Menu } from "../ui/controls";
import { FormDialog, openDialog } from "../ui/dialog";
import { baseName } from "../ui/format";
import { PageHeader } from "../ui/page";
import { usePlace } from "./context";
import { UsageMeter } from "./usage-meter";

export function SessionHeader({ session }: { session: LiveSession }) {
  const place = usePlace();
  const { sessionId } = place;
  const summary = session.summary.value;
  if (!summary) return <PageHeader title="Session" />;

  const rename = () =>
    openDialog(
      <FormDialog
        title="Rename session"
        verb="Rename"
        onSubmit={(values) => server.call("ui/session.rename", { sessionId, name: String(values.get("name")).trim() })}
      >
        <Field label="Name">
          <input name="name" required autofocus defaultValue={summary.name} onFocus={(e) => e.currentTarget.select()} />
        </Field>
      </FormDialog>,
    );

  async function copyLink() {
    await copyText(`${server.link?.origin}/${sessionHref(sessionId)}`);
    inform("Link copied. It holds no token.");
  }

  const close = () => server.call("ui/session.close", { sessionId });

  const subtitle = (
    <>
      {agentOf(summary)}
      {summary.cwd && <span title={summary.cwd}> · {baseName(summary.cwd)}</span>}
      {summary.importedFrom && " · imported"}
      {summary.status === "closed" && " · closed"}
    </>
  );
  return (
    <PageHeader title={nameOf(summary)} subtitle={subtitle} waitingHere={summary.questions > 0}>
      <UsageMeter session={session} />
      <IconButton icon={ScrollText} label="Audit trail" onClick={() => openDialog(<AuditTrail place={place} />)} />
      <Menu
        icon={Ellipsis}
        label="Session actions"
        items={[
          { label: "Rename…", icon: Pencil, run: rename },
          { label: "Copy link", icon: Link, run: copyLink },
          { label: "Fork or hand off…", icon: GitFork, run: () => openDialog(<ForkDialog place={place} />) },
          { label: "Export as Markdown", icon: Download, run: () => exportSession(summary, "md") },
          { label: "Export as JSONL", icon: Download, run: () => exportSession(summary, "jsonl") },
          summary.status !== "closed" && {
            label: summary.state === "idle" ? "Close session" : "Stop and close session",
            icon: Archive,
            run: close,
          },
          { label: "Delete…", icon: Trash2, danger: true, run: () => openDialog(<DeleteDialog session={summary} />) },
        ]}
      />
    </PageHeader>
  );
}
