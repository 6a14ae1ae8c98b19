// Drives an agent with ACP's TypeScript SDK, and prints what happened as JSON.
// Usage: node sdk-client.mjs SDK_URL ASKING_PROMPT ENDLESS_PROMPT COMMAND ARGS...
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";

const [sdkURL, asking, endless, command, ...args] = process.argv.slice(2);
const acp = await import(sdkURL);
const place = { cwd: process.cwd(), mcpServers: [] };
const report = { wire: [] };

async function withAgent(work) {
  const child = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  const decoder = new TextDecoder();
  const wire = { sent: "", received: "" };
  report.wire.push(wire);
  const tap = (side) =>
    new TransformStream({
      transform(bytes, out) {
        wire[side] += decoder.decode(bytes);
        out.enqueue(bytes);
      },
    });
  const sent = tap("sent");
  sent.readable.pipeTo(Writable.toWeb(child.stdin)).catch(() => {});
  const editor = { updates: [], answer: undefined };
  await acp
    .client({ name: "test" })
    .onNotification("session/update", ({ params }) => void editor.updates.push(params.update))
    .onRequest("session/request_permission", (request) => editor.answer(request))
    .connectWith(acp.ndJsonStream(sent.writable, Readable.toWeb(child.stdout).pipeThrough(tap("received"))), async (agent) => {
      await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
      await work(agent, editor);
    });
  child.stdin.end();
  if (child.exitCode === null) await once(child, "exit");
}

let sessionId;
const prompt = (agent, text) => agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });

await withAgent(async (agent, editor) => {
  ({ sessionId } = await agent.request("session/new", place));
  await agent.request("session/set_mode", { sessionId, modeId: "code" });
  editor.answer = () => ({ outcome: { outcome: "selected", optionId: "allow" } });
  report.allowed = await prompt(agent, asking);
  editor.answer = async ({ signal }) => {
    const withdrawn = once(signal, "abort");
    await agent.notify("session/cancel", { sessionId });
    await withdrawn;
    report.withdrawn = true;
    return { outcome: { outcome: "cancelled" } };
  };
  report.cancelled = await prompt(agent, endless);
  report.live = editor.updates;
});

await withAgent(async (agent, editor) => {
  const { sessions } = await agent.request("session/list", { cwd: place.cwd });
  report.listed = sessions.map((session) => session.sessionId === sessionId);
  report.mode = (await agent.request("session/load", { sessionId, ...place })).modes.currentModeId;
  await agent.request("session/close", { sessionId });
  report.loaded = editor.updates;
});

console.log(JSON.stringify(report));
