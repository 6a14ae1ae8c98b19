import type { Step } from "./turnlog";

export const update = (sessionUpdate: string, fields: object): Step => ({ update: { sessionUpdate, ...fields } });

export const tool = (toolCallId: string, fields: object) => update("tool_call", { toolCallId, ...fields });

export const toolUpdate = (toolCallId: string, fields: object) => update("tool_call_update", { toolCallId, ...fields });

export const output = (text: string) => [{ type: "content", content: { type: "text", text } }];

export const edit = (toolCallId: string, path: string, oldText: string | null, newText: string, status = "completed") =>
  tool(toolCallId, {
    title: `Edit ${path}`,
    kind: "edit",
    status,
    content: [{ type: "diff", path, oldText, newText }],
  });

export const options = [
  { optionId: "yes", name: "Yes, proceed", kind: "allow_once" },
  { optionId: "always", name: "Yes, and don't ask again", kind: "allow_always" },
  { optionId: "no", name: "No", kind: "reject_once" },
];

export const askToRun = (toolCallId: string, command: string): Step => ({
  permission: toolCallId,
  params: { toolCall: { toolCallId, title: "Run a command", kind: "execute", rawInput: { command } }, options },
});

export const askForm = (message: string, properties: object, required: string[] = []): Step => ({
  request: "elicitation/create",
  params: { mode: "form", message, requestedSchema: { type: "object", properties, required } },
});

export const select = (id: string, name: string, names: string[]) => ({
  id,
  name,
  category: id,
  type: "select",
  currentValue: names[0]?.toLowerCase(),
  options: names.map((name) => ({ value: name.toLowerCase(), name })),
});

/** A PNG of one pixel. */
export const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGOwjb4JAAJKAXImLBmKAAAAAElFTkSuQmCC";

/** One turn as Claude Code keeps it on disk. */
export function claudeHistory(sessionId: string, prompt: string, reply: string) {
  const shared = { sessionId, cwd: "/projects/archive", timestamp: "2026-03-02T09:00:00.000Z", isSidechain: false };
  const answer = { id: "m1", role: "assistant", content: [{ type: "text", text: reply }], stop_reason: "end_turn" };
  return [
    { ...shared, type: "user", uuid: "u1", parentUuid: null, message: { role: "user", content: prompt } },
    { ...shared, type: "assistant", uuid: "a1", parentUuid: "u1", message: answer },
  ]
    .map((record) => `${JSON.stringify(record)}\n`)
    .join("");
}
