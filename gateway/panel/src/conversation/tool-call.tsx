import {
  Brain,
  FilePen,
  FileText,
  FolderInput,
  Globe,
  type LucideIcon,
  Repeat,
  Search,
  ShieldCheck,
  ShieldX,
  SquareTerminal,
  Trash2,
  Wrench,
} from "lucide-preact";
import { isFinished } from "../fold/state";
import type { Decision, FileDiff, Terminal, ToolCall, ToolContent } from "../protocol/types";
import { InspectButton } from "../record/inspector";
import { plainText } from "../text/ansi";
import { DiffStat, DiffView } from "../text/diff";
import { Output } from "../text/output";
import { CopyButton, Disclosure, Spinner } from "../ui/controls";
import { FailureNotice } from "../ui/failure";
import { fullTime, relativePath, revealHidden } from "../ui/format";
import { BlockView } from "./blocks";
import { usePlace, useWhole } from "./context";
import { RawRow } from "./note";
import {
  commandOfCall,
  describeDecision,
  diffsOf,
  isDiff,
  outputText,
  titleOf,
  unfence,
  wasAllowed,
} from "./tool-facts";

const icons = new Map<string | undefined, LucideIcon>([
  ["read", FileText],
  ["edit", FilePen],
  ["delete", Trash2],
  ["move", FolderInput],
  ["search", Search],
  ["execute", SquareTerminal],
  ["think", Brain],
  ["fetch", Globe],
  ["switch_mode", Repeat],
]);

export function ToolIcon({ kind }: { kind?: string }) {
  const Icon = icons.get(kind) ?? Wrench;
  return <Icon />;
}

export function ToolCallRow({ call, isHit, isAsking }: { call: ToolCall; isHit: boolean; isAsking: boolean }) {
  return (
    <Disclosure
      class="tool"
      summary={<ToolSummary call={call} isAsking={isAsking} />}
      open={isHit}
      actions={<InspectButton item={call} />}
    >
      {() => <ToolDetails call={call} />}
    </Disclosure>
  );
}

function ToolSummary({ call, isAsking }: { call: ToolCall; isAsking: boolean }) {
  const { cwd } = usePlace();
  const diffs = diffsOf(call.content);
  const title = titleOf(call).slice(0, 300);
  const decision = call.decisions?.at(-1);
  const rejected = decision?.kind?.startsWith("reject") && call.status !== "completed";
  const status = isAsking ? "waiting" : rejected ? "rejected" : call.status;
  return (
    <>
      <ToolIcon kind={call.kind} />
      <span class="ellipsis tool-title" title={title}>
        {cwd && cwd.length > 1 ? title.replaceAll(`${cwd}/`, "") : title}
      </span>
      {diffs.length > 0 && !call.truncated && <DiffStat diffs={diffs} />}
      <span class="tool-status" data-status={status}>
        {status === "in_progress" && <Spinner />}
        <span class={status === "completed" || status === "in_progress" ? "unseen" : undefined}>
          {status === "in_progress" ? "running" : status.replaceAll("_", " ")}
        </span>
      </span>
      {!isFinished(call.status) && !isAsking && <LatestLine call={call} />}
    </>
  );
}

/** The newest line of a running tool's output, so that progress shows without opening it. */
function LatestLine({ call }: { call: ToolCall }) {
  const last = call.content?.at(-1);
  const output =
    call.terminal?.output || (call.status === "in_progress" && last?.type === "content" && last.content.text);
  const line = plainText((output || "").slice(-400))
    .split("\n")
    .findLast((each) => each.trim() && !each.startsWith("```"));
  return line ? <span class="tool-latest ellipsis">{line}</span> : null;
}

function ToolDetails({ call: preview }: { call: ToolCall }) {
  const { cwd } = usePlace();
  const { whole: call, isPreview, failure } = useWhole(preview);
  const command = commandOfCall(call);
  const diffPaths = diffsOf(call.content).map(({ path }) => path);
  const locations = call.locations?.filter(({ path }) => !diffPaths.includes(path)) ?? [];
  const hasOutput = call.content?.some(({ type }) => type !== "terminal") || call.terminal?.output;
  return (
    <div class="stack tight">
      {command && <CommandView command={command} />}
      {locations.length > 0 && (
        <ul class="locations">
          {locations.slice(0, 100).map(({ path, line }, index) => (
            <li key={index} title={path}>
              {relativePath(path, cwd)}
              {line ? `:${line}` : ""}
            </li>
          ))}
          {locations.length > 100 && <li>and {locations.length - 100} more</li>}
        </ul>
      )}
      {isPreview ? (
        !failure && <p class="hint">Loading…</p>
      ) : (
        <>
          <ToolContentView content={call.content} fromEnd={call.kind === "execute"} />
          {call.terminal && <TerminalView terminal={call.terminal} />}
          {!hasOutput && call.raw?.output != null && <Output text={outputText(call.raw.output)} />}
        </>
      )}
      <FailureNotice failure={failure} />
      {call.decisions?.map((decision) => (
        <DecisionLine key={decision.requestId} decision={decision} />
      ))}
      {call.raw && <RawRow label="Raw input and output" value={call.raw} />}
      {!command && !locations.length && !hasOutput && !call.raw && !isPreview && <p class="hint">No output.</p>}
    </div>
  );
}

export function CommandView({ command }: { command: string }) {
  return (
    <div class="command">
      <Output text={revealHidden(command)} />
      <CopyButton text={command} label="Copy command" />
    </div>
  );
}

export function ToolContentView({ content = [], fromEnd }: { content?: ToolContent[]; fromEnd?: boolean }) {
  return content.map((part, index) => {
    if (part.type === "terminal") return null;
    if (isDiff(part)) return <FileDiffView key={index} diff={part} />;
    if (part.type !== "content") return <RawRow key={index} label="Other content" value={part} />;
    const text = (output: string) => output.trim() && <Output text={unfence(output)} fromEnd={fromEnd} />;
    return <BlockView key={index} block={part.content} text={text} />;
  });
}

function FileDiffView({ diff }: { diff: FileDiff }) {
  const { cwd } = usePlace();
  return (
    <div class="file-diff">
      <div class="file-head" title={diff.path}>
        <span>{revealHidden(relativePath(diff.path, cwd))}</span>
        {!diff.oldText && <span class="badge">new</span>}
        <DiffStat diffs={[diff]} />
      </div>
      <DiffView diff={diff} />
    </div>
  );
}

function TerminalView({ terminal: { output, exitStatus } }: { terminal: Terminal }) {
  return (
    <>
      {output && <Output text={output} fromEnd />}
      {exitStatus && (
        <p class="hint">
          {exitStatus.signal ? `Ended by ${exitStatus.signal}` : `Exit code ${exitStatus.exitCode ?? 0}`}
        </p>
      )}
    </>
  );
}

export function DecisionLine({ decision }: { decision: Decision }) {
  return (
    <p class="decision" data-allowed={wasAllowed(decision)}>
      {wasAllowed(decision) ? <ShieldCheck /> : <ShieldX />}
      <span>
        {describeDecision(decision)}
        {decision.name && ` (“${decision.name}”)`} · <time dateTime={decision.at}>{fullTime(decision.at)}</time>
      </span>
    </p>
  );
}
