import type { Logged, Message, Page, SessionEvent, Stamp, ToolCall } from "../protocol/types";
import { appendBlocks, appendToolContent } from "./content";

export type Entry = Message | ToolCall | Logged;
type EventOf<Type> = Extract<SessionEvent, { type: Type }>;

export const isMessage = (entry: Entry): entry is Message => "messageId" in entry;
export const isToolCall = (entry: Entry): entry is ToolCall => "toolCallId" in entry;
export const isTurnEnd = (entry: Entry) => "event" in entry && entry.event.type === "state";

const shownElsewhere = new Set([
  "plan",
  "commands",
  "config",
  "session_info",
  "usage",
  "queued_prompt",
  "session_created",
  "session_imported",
  "session_renamed",
  "cancel_requested",
]);

function isNote(event: SessionEvent) {
  if (event.type === "state") return event.state === "idle";
  if (event.type === "unknown") return !event.stray;
  return !shownElsewhere.has(event.type) && !event.type.startsWith("permission_");
}

/**
 * The loaded stretch of a session's messages, tool calls and notes. An entry is never changed in place, so a view
 * can tell by identity which ones to draw again.
 */
export class Timeline {
  readonly messages = new Map<string, Message>();
  readonly toolCalls = new Map<string, ToolCall>();
  readonly notes = new Map<number, Logged>();
  /** Whether the session has entries before the first one here. */
  hasMore = false;
  /** For entries that came in a page: the last seq that they already reflect. */
  readonly #reflects = new WeakMap<Entry, number>();

  entries(): Entry[] {
    return [...this.messages.values(), ...this.toolCalls.values(), ...this.notes.values()].sort(
      (a, b) => a.seq - b.seq,
    );
  }

  /** The seq to ask for earlier entries by. */
  get start() {
    return this.entries().find((entry) => !("event" in entry))?.seq ?? 1;
  }

  addPage(page: Page) {
    if (!this.messages.size && !this.toolCalls.size) this.hasMore = page.hasMore;
    else this.hasMore &&= page.hasMore;
    for (const message of page.messages) this.messages.set(message.messageId, message);
    for (const call of page.toolCalls) this.toolCalls.set(call.toolCallId, call);
    for (const note of page.notes) this.notes.set(note.seq, note);
    for (const entry of [...page.messages, ...page.toolCalls]) this.#reflects.set(entry, page.seq);
  }

  /** Takes in the entries of a timeline that reaches at least to this one's start. */
  prepend(earlier: Timeline) {
    const { start } = this;
    const before = <T extends Entry>(entries: Map<unknown, T>) =>
      [...entries.values()].filter(({ seq }) => seq < start);
    const { messages, toolCalls, notes, hasMore } = earlier;
    this.addPage({ seq: 0, messages: before(messages), toolCalls: before(toolCalls), notes: before(notes), hasMore });
  }

  /** Forgets the entries that began before `seq`; they can be paged in again. */
  dropBefore(seq: number) {
    for (const entries of [this.messages, this.toolCalls, this.notes] as Map<unknown, Entry>[]) {
      for (const [id, entry] of entries) if (entry.seq < seq) entries.delete(id);
    }
    this.hasMore = true;
  }

  apply(logged: Logged) {
    const { seq, at, event } = logged;
    switch (event.type) {
      case "message": {
        const { messageId, role } = event;
        const message = this.messages.get(messageId) ?? { seq, at, messageId, role, content: [] };
        if (this.#isAhead(message, seq)) return;
        const content = appendBlocks(event.mode === "replace" ? [] : message.content, event.content ?? []);
        this.messages.set(messageId, { ...message, content });
        return;
      }
      case "tool_call":
        // A call begins with a title or a kind. Without either, the event is for a call on an earlier page.
        if (!this.hasMore || event.title !== undefined || event.kind !== undefined)
          this.#begin(event.toolCallId, logged);
        return this.#update(event.toolCallId, seq, (call) => mergeCall(call, event));
      case "terminal":
        return this.#update(event.toolCallId, seq, (call) => mergeTerminal(call, event));
      case "permission_outcome":
        return this.#update(event.toolCallId, seq, (call) => addDecision(call, event, at));
      default:
        if (isNote(event)) this.notes.set(seq, logged);
    }
  }

  #isAhead(entry: Entry, seq: number) {
    return seq <= (this.#reflects.get(entry) ?? 0);
  }

  #begin(toolCallId: string, { seq, at }: Stamp) {
    if (!this.toolCalls.has(toolCallId)) this.toolCalls.set(toolCallId, { seq, at, toolCallId, status: "pending" });
  }

  #update(id: string | undefined, seq: number, change: (call: ToolCall) => ToolCall) {
    const call = this.toolCalls.get(id ?? "");
    if (call && !this.#isAhead(call, seq)) this.toolCalls.set(call.toolCallId, change(call));
  }
}

function mergeCall(call: ToolCall, event: EventOf<"tool_call">): ToolCall {
  return {
    ...call,
    title: event.title ?? call.title,
    name: event.name ?? call.name,
    kind: event.kind ?? call.kind,
    status: event.status ?? call.status,
    locations: event.locations ?? call.locations,
    raw: event.raw ? { ...call.raw, ...event.raw } : call.raw,
    content:
      event.content && event.mode === "append"
        ? appendToolContent(call.content ?? [], event.content)
        : (event.content ?? call.content),
  };
}

function mergeTerminal(call: ToolCall, event: EventOf<"terminal">): ToolCall {
  const before = call.terminal;
  const kept = event.output?.mode === "snapshot" ? "" : (before?.output ?? "");
  const terminal = {
    terminalId: event.terminalId,
    command: event.command ?? before?.command,
    cwd: event.cwd ?? before?.cwd,
    exitStatus: event.exitStatus ?? before?.exitStatus,
    output: kept + (event.output?.data ?? ""),
  };
  return { ...call, terminal };
}

function addDecision(call: ToolCall, event: EventOf<"permission_outcome">, at: string): ToolCall {
  const { requestId, outcome, option, by } = event;
  const decision = { requestId, ...outcome, name: option?.name, kind: option?.kind, by, at };
  return { ...call, decisions: [...(call.decisions ?? []), decision] };
}
