import type { Decision, FileDiff, ToolCall, ToolContent } from "../protocol/types";
import { baseName, json } from "../ui/format";

export const isDiff = (part: ToolContent): part is FileDiff => part?.type === "diff" && typeof part.path === "string";

export const diffsOf = (content: ToolContent[] = []) => content.filter(isDiff);

/** A member of a tool's raw input or output, whose shape is the agent's own. */
export const member = (raw: unknown, name: string) => (raw as Record<string, unknown> | undefined)?.[name];

const quote = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** Writes arguments as a shell would need them, so that their boundaries show. */
export const commandLine = (words: unknown[]) => words.map((word) => quote(String(word))).join(" ");

/** The command in a tool's raw input, where the agent gives one. */
export function commandOf(input: unknown) {
  const command = member(input, "command") ?? member(input, "cmd");
  if (Array.isArray(command)) return commandLine(command);
  if (typeof command !== "string") return undefined;
  const args = member(input, "args");
  return Array.isArray(args) && args.length ? `${command} ${commandLine(args)}` : command;
}

/** The command that a call runs. Some agents give it only as the title. */
export const commandOfCall = (call: ToolCall) =>
  call.terminal?.command ?? commandOf(call.raw?.input) ?? (call.kind === "execute" ? call.title : undefined);

/** What a call's row says. A title such as "Editing files" or "bash" is followed by what it leaves out. */
export function titleOf(call: ToolCall) {
  const title = call.title || call.name || "Tool call";
  const files = new Set(diffsOf(call.content).map(({ path }) => baseName(path)));
  const command = /^\w+$/.test(title) && commandOfCall(call);
  const subjects = command ? [command] : [...files];
  return !subjects.length || subjects.some((each) => title.includes(each)) ? title : `${title}: ${subjects.join(", ")}`;
}

/** A raw output as text. Some agents put a tool's text only there, in an object. */
export function outputText(output: unknown) {
  const text = [member(output, "content"), member(output, "output")].find((each) => typeof each === "string" && each);
  return json(text ?? output);
}

/** Agents wrap output in a Markdown fence for clients that render it; here it is preformatted already. */
export function unfence(text: string) {
  const opening = /^\s*(`{3,})[\w-]*\n/.exec(text);
  if (!opening) return text;
  const body = text.slice(opening[0].length).trimEnd();
  const closing = body.indexOf(`\n${opening[1]}`);
  if (closing < 0) return body;
  return closing + 1 + (opening[1]?.length ?? 0) === body.length ? body.slice(0, closing) : text;
}

const deciders: Record<string, string> = { user: "you", rule: "a rule", timeout: "the timeout", host: "turnlog" };

export const wasAllowed = ({ kind }: Decision) => kind?.startsWith("allow") ?? false;

export function describeDecision(decision: Decision) {
  const rejected = decision.kind?.startsWith("reject");
  const otherwise = decision.outcome === "cancelled" ? "Cancelled" : "Answered";
  const verb = wasAllowed(decision) ? "Allowed" : rejected ? "Rejected" : otherwise;
  return `${verb} by ${deciders[decision.by] ?? decision.by}`;
}
