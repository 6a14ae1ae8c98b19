import type { AuthMethod, Block, Capabilities, Logged, Message, Snapshot, Summary, ToolCall } from "./types";

export interface Profile {
  id: string;
  name: string;
  agentId?: string;
  custom: boolean;
  cmd?: string;
  args: string[];
  env: Record<string, string>;
  defaultCwd: string;
  default: boolean;
}

export interface CatalogEntry {
  id: string;
  name: string;
  description: string;
  version: string;
  source: string;
  installState: string;
  authState: string;
  authMethods: AuthMethod[];
  platformAvailability: { available: boolean; reason?: string };
}

export interface Rule {
  sessionId: string;
  tool: string;
  profileId: string;
  cwd: string;
  kind: string;
  command?: string;
  argv?: string[];
  dir?: string;
  paths?: string[];
  url?: string;
  decision: string;
  rememberedByAgent?: boolean;
  createdAt: string;
}

export interface Hit {
  sessionId: string;
  seq: number;
  at: string;
  messageId?: string;
  toolCallId?: string;
  snippet: string;
  sessionName: string;
  agentId?: string;
  cwd?: string;
}

export interface ImportSource {
  kind: string;
  path: string;
  sessions: number;
  turns: number;
  unchanged: number;
  waiting: number;
  problems: { path: string; message: string }[];
}

export interface Storage {
  ok: boolean;
  message?: string;
}

export type ItemId = { messageId: string } | { toolCallId: string };
type InSession<Rest = unknown> = { sessionId: string } & Rest;
type OfProfile<Rest = unknown> = { profileId: string } & Rest;
type None = Record<string, never>;

/** Each method's params and result. */
export interface Methods {
  "ui/session.create": [{ profileId?: string; cwd?: string }, { id: string }];
  "ui/session.prompt": [InSession<{ prompt: Block[]; key: string; queue: boolean }>, unknown];
  "ui/session.cancel": [InSession, unknown];
  "ui/session.close": [InSession, unknown];
  "ui/session.rename": [InSession<{ name: string }>, unknown];
  "ui/session.set_config_option": [InSession<{ configId: string; value: string | boolean }>, unknown];
  "ui/session.queue.send": [InSession<{ queueId: string }>, unknown];
  "ui/session.queue.withdraw": [InSession<{ queueId: string }>, unknown];
  "ui/session.replay": [InSession<{ lastSeq: number; lastAt: string }>, { events: Logged[]; gap: boolean }];
  "ui/session.unfollow": [InSession, unknown];
  "ui/session.snapshot": [InSession<{ limit?: number; before?: number }>, Snapshot];
  "ui/session.item": [InSession<ItemId>, Message | ToolCall];
  "ui/session.inspect": [InSession<ItemId & { after?: number }>, { events: Logged[]; hasMore: boolean }];
  "ui/session.list": [{ limit?: number; before?: string }, Summary[]];
  "ui/session.watch": [None, unknown];
  "ui/session.fork": [InSession<{ atSeq?: number; profileId?: string; cwd?: string }>, { id: string }];
  "ui/session.forks": [InSession, Summary[]];
  "ui/session.export": [InSession<{ format: string }>, unknown];
  "ui/session.delete": [InSession, unknown];
  "ui/history.search": [
    { query: string; limit: number; agent?: string; cwd?: string; since?: string; until?: string },
    { hits: Hit[] },
  ];
  "ui/history.import": [{ kind?: string; path?: string; dryRun?: boolean }, { sources: ImportSource[] }];
  "ui/permission.respond": [
    InSession<{ requestId: string; outcome: { outcome: string; optionId?: string }; remember?: boolean }>,
    { accepted: boolean },
  ];
  "ui/elicitation.respond": [InSession<{ requestId: string; action: string; content?: object }>, { accepted: boolean }];
  "ui/permissions.list": [None, Rule[]];
  "ui/permissions.revoke": [InSession<{ tool: string }>, { rememberedByAgent: boolean }];
  "ui/agents.list": [{ refresh?: boolean }, CatalogEntry[]];
  "ui/agents.install": [{ agentId: string }, unknown];
  "ui/agents.uninstall": [{ agentId: string }, unknown];
  "ui/agents.profiles.list": [None, Profile[]];
  "ui/agents.create_profile": [Partial<Profile>, Profile];
  "ui/agents.update_profile": [Partial<Profile>, Profile];
  "ui/agents.delete_profile": [{ id: string }, unknown];
  "ui/agents.set_default": [OfProfile, unknown];
  "ui/agents.resolve_launch": [OfProfile, { cmd: string; args: string[]; inheritedSecrets: string[] }];
  "ui/agents.probe": [OfProfile, Capabilities & { authState: string }];
  "ui/agents.authenticate": [OfProfile<{ methodId: string }>, unknown];
  "ui/agents.restart": [OfProfile, unknown];
  "ui/agents.stderr": [OfProfile, { running: boolean; stderr: string }];
  "ui/workspace.folders": [{ path?: string }, { path: string; parent?: string; folders: string[] }];
  "ui/workspace.files": [InSession<{ query: string; limit?: number }>, { path: string; uri: string }[]];
  "ui/server.info": [None, { version: string; cwd: string; storage: Storage }];
}

export interface Notifications {
  "ui/session.events": InSession<{ events: Logged[] }>;
  "ui/session.changed": { sessions?: Summary[]; deleted?: string[] };
  "ui/session.exported": InSession<{ text: string }>;
  "ui/history.progress": { job: string; done: number; total: number };
  "ui/agents.login_link": { message: string; url: string };
  "ui/agents.progress": { agentId: string; stage: string; done: number; total: number };
  "ui/server.storage": Storage;
}
