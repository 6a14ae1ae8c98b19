import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { Connection } from "../src/protocol/connection";
import { type Link, parseLink } from "../src/protocol/link";
import type { Methods } from "../src/protocol/methods";

const repository = resolve(import.meta.dirname, "../../..");
export const binary = process.env.TURNLOG_BIN ?? join(repository, "turnlog");
export const fixtureAgent = process.env.TURNLOG_FIXTURE ?? join(repository, "bin/fixture");

/** A step or script of the fixture agent; agents/fixture describes them. */
export type Step = Record<string, unknown>;

/** The real server, with a home, a data folder and a workspace of its own. */
export class Turnlog {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), "turnlog-")));
  readonly workspace = join(this.home, "shop");
  link: Link = { origin: "http://127.0.0.1:0", token: "" };

  #process?: ChildProcess;
  #profiles = 0;
  readonly #connection = new Connection();

  get address() {
    return `${this.link.origin}/#token=${this.link.token}`;
  }

  /** Starts it, on the same port as before if it has run. */
  async start(env: Record<string, string> = {}) {
    mkdirSync(this.workspace, { recursive: true });
    const listen = new URL(this.link.origin).host;
    const child = spawn(binary, ["serve", "--data", join(this.home, "data"), "--listen", listen, "--no-open"], {
      cwd: this.workspace,
      env: { HOME: this.home, PATH: "/usr/bin:/bin", TURNLOG_REGISTRY_URL: "off", ...env },
    });
    this.#process = child;
    let log = "";
    child.stderr.on("data", (chunk) => {
      log += chunk;
    });
    const [line] = await Promise.race([once(createInterface(child.stdout), "line"), once(child, "close")]);
    const link = parseLink(String(line), "");
    if (!link?.origin) throw new Error(`turnlog did not start: ${log}`);
    this.link = link;
    this.#connection.connect(link);
  }

  async stop(signal: NodeJS.Signals = "SIGTERM") {
    this.#connection.disconnect();
    const child = this.#process;
    this.#process = undefined;
    if (child?.kill(signal)) await once(child, "exit");
  }

  async remove() {
    await this.stop();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 3 });
  }

  /** Calls the server as another client would. */
  call<M extends keyof Methods>(method: M, params: Methods[M][0]) {
    return this.#connection.call(method, params);
  }

  /** Writes a file under the home, and returns its path. */
  write(name: string, content: string | Buffer = "") {
    const path = resolve(this.home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  /** A step at which the agent waits until `release` is called with the same name. */
  hold(name = "gate"): Step {
    return { waitFile: join(this.home, name) };
  }

  release(name = "gate") {
    this.write(name);
  }

  async profile(script: Step = {}, name = `Scripted ${this.#profiles + 1}`) {
    const args = [this.write(`script-${++this.#profiles}.json`, JSON.stringify(script))];
    return (await this.call("ui/agents.create_profile", { name, custom: true, cmd: fixtureAgent, args })).id;
  }

  /** Starts a session whose agent answers its first prompt with `steps`, and echoes the others. */
  async session(steps?: Step[], script: Step = {}, name?: string) {
    const profileId = await this.profile({ on: steps && { "session/prompt#1": steps }, ...script }, name);
    return (await this.call("ui/session.create", { profileId })).id;
  }

  /** Resolves when the turn has ended. */
  prompt(sessionId: string, text: string) {
    const prompt = [{ type: "text", text }];
    return this.call("ui/session.prompt", { sessionId, prompt, key: crypto.randomUUID(), queue: true });
  }

  async prompts(sessionId: string) {
    const { messages } = await this.call("ui/session.snapshot", { sessionId });
    return messages.filter(({ role }) => role === "user").map(({ content }) => content);
  }
}
