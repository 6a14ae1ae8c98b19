/** The shapes of docs/protocol.md. Kinds and statuses are open strings, since unknown ones pass through. */

export interface Block {
  type: string;
  text?: string;
  data?: string;
  mimeType?: string;
  uri?: string;
  name?: string;
  resource?: { uri: string; text?: string; blob?: string; mimeType?: string };
}

export interface FileDiff {
  type: "diff";
  path: string;
  oldText?: string | null;
  newText?: string;
}

export type ToolContent = { type: "content"; content: Block } | FileDiff | { type: "terminal"; terminalId: string };

export interface Stamp {
  seq: number;
  at: string;
}

export interface Message extends Stamp {
  messageId: string;
  role: string;
  content: Block[];
  truncated?: boolean;
}

export interface ToolFields {
  toolCallId: string;
  title?: string;
  name?: string;
  kind?: string;
  status?: string;
  content?: ToolContent[];
  locations?: { path: string; line?: number | null }[];
  raw?: { input?: unknown; output?: unknown };
}

export interface Terminal {
  terminalId: string;
  command?: string;
  cwd?: string;
  output: string;
  exitStatus?: { exitCode?: number | null; signal?: string | null };
}

export interface Decision {
  requestId: string;
  outcome: string;
  optionId?: string;
  name?: string;
  kind?: string;
  by: string;
  at: string;
}

export interface ToolCall extends Stamp, ToolFields {
  status: string;
  terminal?: Terminal;
  decisions?: Decision[];
  truncated?: boolean;
}

export interface PermissionOption {
  optionId: string;
  name: string;
  kind: string;
}

export interface PermissionRequest {
  requestId: string;
  toolCall: Omit<ToolFields, "raw"> & { rawInput?: unknown };
  options: PermissionOption[];
  rememberable?: boolean;
}

export interface Choice {
  const: string;
  title?: string;
}

export interface FieldSchema {
  type?: string;
  title?: string | null;
  description?: string | null;
  default?: unknown;
  format?: string | null;
  pattern?: string | null;
  minLength?: number | null;
  maxLength?: number | null;
  minimum?: number | null;
  maximum?: number | null;
  minItems?: number | null;
  maxItems?: number | null;
  enum?: string[] | null;
  oneOf?: Choice[] | null;
  anyOf?: Choice[] | null;
  items?: FieldSchema;
}

export interface FormSchema {
  description?: string | null;
  properties?: Record<string, FieldSchema>;
  required?: string[] | null;
}

export interface ElicitationRequest {
  requestId: string;
  message: string;
  mode: string;
  requestedSchema?: FormSchema;
  url?: string;
}

export interface Plan {
  planId?: string;
  entries?: { content: string; status: string }[];
  markdown?: string;
  path?: string;
  removed?: boolean;
}

export interface Usage {
  used: number;
  size: number;
  cost?: { amount: number; currency: string };
}

export interface Command {
  name: string;
  description: string;
  input?: { hint?: string } | null;
}

export interface ConfigValue {
  value: string;
  name: string;
}

export interface ConfigOption {
  id: string;
  name: string;
  type: string;
  category?: string;
  description?: string;
  currentValue: string | boolean;
  options?: (ConfigValue | { group: string; name: string; options: ConfigValue[] })[];
}

export interface QueuedPrompt {
  queueId: string;
  status: string;
  prompt?: Block[];
  key?: string;
}

export interface AuthMethod {
  id: string;
  name: string;
  description?: string;
  type?: string;
  vars?: { name: string }[];
}

export interface Capabilities {
  agentCapabilities?: { promptCapabilities?: { image?: boolean; embeddedContext?: boolean } };
  authMethods?: AuthMethod[];
  agentInfo?: { name?: string; title?: string; version?: string };
}

export interface Failure {
  code: string;
  message: string;
  details?: { profileId?: string; restart?: string; stderr?: string };
}

export type SessionEvent = { extensions?: unknown } & (
  | {
      type: "message";
      role: string;
      messageId: string;
      content?: Block[];
      mode: string;
      key?: string;
      queueId?: string;
    }
  | ({ type: "tool_call"; mode?: string } & ToolFields)
  | ({ type: "terminal"; toolCallId?: string; output?: { data: string; mode: string } } & Omit<Terminal, "output">)
  | ({ type: "plan" } & Plan)
  | ({ type: "usage" } & Usage)
  | { type: "commands"; commands: Command[] }
  | { type: "config"; options: ConfigOption[] }
  | { type: "state"; state: string; stopReason?: string; empty?: boolean }
  | { type: "error"; error: Failure }
  | { type: "notice"; severity: string; title: string; description?: string; restart?: string }
  | { type: "compaction"; compactionId: string; status?: string }
  | { type: "subagent"; title?: string }
  | { type: "unknown"; sessionUpdate?: string; stray?: boolean }
  | ({ type: "permission_request" } & PermissionRequest)
  | {
      type: "permission_outcome";
      requestId: string;
      toolCallId?: string;
      outcome: { outcome: string; optionId?: string };
      option?: PermissionOption;
      by: string;
    }
  | ({ type: "elicitation_request" } & ElicitationRequest)
  | { type: "elicitation_outcome"; requestId: string; action: string; by: string }
  | ({ type: "queued_prompt" } & QueuedPrompt)
  | { type: "session_created" | "session_resumed"; capabilities?: Capabilities; environmentChanged?: boolean }
  | {
      type: "context_lost" | "session_forked";
      forkedFrom?: string;
      reason?: string;
      capabilities?: Capabilities;
      carried?: { messages: number; omitted: number };
    }
  | { type: "cancel_requested" | "session_info" | "session_renamed" | "session_closed" | "permission_rule" }
);

export interface Logged extends Stamp {
  event: SessionEvent;
}

export interface Summary {
  id: string;
  name: string;
  status: string;
  state: string;
  stopReason?: string;
  questions: number;
  messageCount: number;
  seq: number;
  updatedAt: string;
  agentId?: string;
  profileId?: string;
  cwd?: string;
  importedFrom?: string;
}

/** The part of a snapshot that does not depend on which page was asked for. */
export interface SessionState extends Stamp {
  capabilities: Capabilities | null;
  turn: { state: string; stopReason?: string };
  activeToolCalls: string[];
  pendingPermissions: (PermissionRequest & { seq: number })[];
  pendingElicitations: (ElicitationRequest & { seq: number })[];
  queue: QueuedPrompt[];
  plan: Plan | null;
  usage: Usage | null;
  commands: Command[];
  configOptions: ConfigOption[];
}

export interface Page {
  seq: number;
  messages: Message[];
  toolCalls: ToolCall[];
  notes: Logged[];
  hasMore: boolean;
}

export interface Snapshot extends SessionState, Page {
  session: Summary;
}
