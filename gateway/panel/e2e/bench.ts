import { loadavg } from "node:os";
import type { Page } from "@playwright/test";
import { expect, test } from "./panel";
import { edit, output, tool } from "./steps";
import type { Turnlog } from "./turnlog";

test.describe.configure({ mode: "default" });
test.afterEach(() => console.log(`    load average ${loadavg()[0]?.toFixed(2)}`));

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

/** Runs `action` under Chromium's tracing, and returns the lengths in ms of the page's main-thread tasks. */
async function mainThreadTasks(page: Page, action: () => Promise<unknown>) {
  const browser = page.context().browser();
  await browser?.startTracing(page, { categories: ["disabled-by-default-devtools.timeline"] });
  await action();
  type Traced = { name: string; pid: number; tid: number; dur?: number; tdur?: number; args?: { name?: string } };
  const events: Traced[] = JSON.parse(String(await browser?.stopTracing())).traceEvents;
  const mainThreads = events.filter(({ args }) => args?.name === "CrRendererMain");
  const tasks = events.filter(
    ({ name, pid, tid }) => name === "RunTask" && mainThreads.some((main) => main.pid === pid && main.tid === tid),
  );
  const longest = (field: "dur" | "tdur") => tasks.reduce((most, task) => Math.max(most, task[field] ?? 0), 0) / 1000;
  console.log(
    `    ${tasks.length} tasks; longest ${longest("dur").toFixed(1)} ms (most CPU ${longest("tdur").toFixed(1)} ms)`,
  );
  expect(tasks.length).toBeGreaterThan(0);
  return longest("dur");
}

/** Makes a session of about that many events, in turns of 20: a prompt, chunks of Markdown, and tool calls. */
async function sessionOf(turnlog: Turnlog, events: number) {
  const reply = { repeat: 7, steps: [{ text: "Some **text** with `code` in sentence {{n}}. " }] };
  const call = (id: string) =>
    tool(id, { title: `Read ${id}`, kind: "read", status: "completed", content: output("ok") });
  const sessionId = await turnlog.session(undefined, {
    on: { "session/prompt": [reply, call("a"), call("b"), call("c"), reply] },
  });
  for (let turn = 0; turn < events / 20; turn++) await turnlog.prompt(sessionId, `Question ${turn}`);
  const { seq } = await turnlog.call("ui/session.snapshot", { sessionId });
  expect(seq).toBeGreaterThanOrEqual(events);
  return sessionId;
}

test("a session of 100,000 events opens within 1.5 times the time of one of 1,000", async ({
  panel,
  page,
  turnlog,
}) => {
  const sessions = [await sessionOf(turnlog, 1000), await sessionOf(turnlog, 100_000)];
  await panel.open();
  await page.addInitScript(`painted = new Promise((resolve) => new MutationObserver(() => {
    if (document.querySelector(".turn-status")) requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  }).observe(document, { subtree: true, childList: true }))`);
  const times = sessions.map((): number[] => []);
  for (let round = 0; round < 11; round++) {
    for (const [index, sessionId] of sessions.entries()) {
      await page.goto("about:blank");
      await page.goto(`${turnlog.link.origin}/#/s/${sessionId}`);
      times[index]?.push(await page.evaluate<number>("painted"));
    }
  }
  const [short = 0, long = 0] = times.map(median);
  console.log(
    `    1,000 events: ${short.toFixed(0)} ms; 100,000: ${long.toFixed(0)} ms; ratio ${(long / short).toFixed(2)}`,
  );
  expect(long / short).toBeLessThan(1.5);
});

const mixedChunks = [
  "## Step {{n}}\n\n",
  ...Array(12).fill("some **bold** words "),
  "\n\n- one\n",
  "- `two`\n\n```ts\n",
  ...Array(4).fill("const total = add({{n}}, 2);\n"),
  "```\n\n",
];

for (const [shape, chunks] of Object.entries({
  "mixed Markdown": mixedChunks,
  "one endless paragraph": ["word {{n}} "],
})) {
  test(`1,000 chunks a second of ${shape} cause no task over 50 ms`, async ({ panel, page, turnlog }) => {
    const steps = chunks.map((text) => ({ text }));
    await panel.play([
      { text: "Ready\n\n" },
      turnlog.hold(),
      { repeat: 10_000 / steps.length, rate: 1000 / steps.length, steps },
    ]);
    await expect(panel.replies).toBeVisible();
    const longest = await mainThreadTasks(page, async () => {
      turnlog.release();
      await page.evaluate(
        `new Promise((resolve) => setInterval(() => document.querySelector(".turn-status") && resolve(), 500))`,
      );
    });
    expect(longest).toBeLessThan(50);
  });
}

test("a 20 MB output and a 50,000-line diff arrive and open without freezing the page", async ({
  panel,
  page,
  turnlog,
}) => {
  const lines = (word: string) => Array.from({ length: 50_000 }, (_, index) => `${word} ${index}\n`).join("");
  const dump = tool("t", { title: "dump", kind: "execute", status: "completed", content: output("{{pad:20000000}}") });
  await panel.play([turnlog.hold(), dump, edit("e", "big.txt", lines("old"), lines("new"))]);
  const longest = await mainThreadTasks(page, async () => {
    turnlog.release();
    await panel.button(/^dump/).click();
    await panel.button(/^Edit big/).click();
    await expect(page.locator("del").first()).toBeAttached();
  });
  expect(longest).toBeLessThan(500);
});

test("an idle panel runs no script, style or layout", async ({ panel, page, turnlog, context }) => {
  await panel.openSession(await sessionOf(turnlog, 1000));
  const devtools = await context.newCDPSession(page);
  await devtools.send("Performance.enable");
  const read = async () => (await devtools.send("Performance.getMetrics")).metrics;
  await page.waitForTimeout(2000);
  const before = await read();
  await page.waitForTimeout(10_000);
  const spent = Object.fromEntries(
    (await read()).map(({ name, value }, index) => [name, value - (before[index]?.value ?? 0)]),
  );
  console.log(
    `    in 10 s: script ${spent.ScriptDuration} s; all main-thread tasks ${spent.TaskDuration?.toFixed(4)} s`,
  );
  expect(spent).toMatchObject({ ScriptDuration: 0, LayoutCount: 0, RecalcStyleCount: 0 });
});

test("the first load is under 150 kB", async ({ panel, page, turnlog }) => {
  await page.goto(turnlog.address);
  await expect(panel.button("Start session")).toBeVisible();
  const bytes = await page.evaluate(() =>
    performance.getEntries().reduce((sum, entry) => sum + ((entry as PerformanceResourceTiming).transferSize ?? 0), 0),
  );
  console.log(`    ${(bytes / 1000).toFixed(1)} kB transferred`);
  expect(bytes).toBeLessThan(150_000);
});
