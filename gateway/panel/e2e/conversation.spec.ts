import { expect, test } from "./panel";
import { askToRun, edit, output, pixel, tool, toolUpdate, update } from "./steps";

test("a first start leads through a whole turn with the demo agent", async ({ panel, page, turnlog }) => {
  await page.goto(turnlog.address);
  await expect(page.getByRole("radio", { name: /Demo/ })).toBeChecked();
  await expect(page).not.toHaveURL(/token/);
  await panel.expectAccessible();
  await panel.button("Start session").click();
  await expect(panel.composer).toBeFocused();
  await panel.send("Fix the greeting");
  await expect(panel.prompts).toHaveText(["Fix the greeting"]);
  await expect(panel.card.locator("ins")).toContainText("Hello, ");
  await panel.card.locator("[data-kind=allow_once]").click();
  await expect(panel.turnEnds).toContainText("Done");
  await expect(page.getByRole("region", { name: "Edits in this turn" })).toContainText("greet.go");
  await panel.expectAccessible();
});

test("Markdown streams in, with highlighted code that can be copied", async ({ panel, page, turnlog, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await panel.play([
    { thought: "A private aside" },
    { text: "## Result\n\nIt is **do" },
    turnlog.hold(),
    { text: "ne** &amp; dusted.\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```js\nconst x = '<b>';\n```\n" },
    update("agent_message_chunk", { content: { type: "image", mimeType: "image/png", data: pixel } }),
  ]);
  await expect(panel.replies).toContainText("It is **do");
  await expect(panel.conversation.getByText("Working")).toBeVisible();
  turnlog.release();
  await expect(panel.replies.locator("p").first()).toHaveText("It is done & dusted.");
  await expect(panel.replies.getByRole("cell")).toHaveText(["1", "2"]);
  await expect(panel.replies.locator(".hljs-keyword")).toHaveText("const");
  await expect(panel.replies.locator("pre")).toHaveText("const x = '<b>';");
  await expect(panel.replies.getByRole("img", { name: "Image" })).toHaveJSProperty("naturalWidth", 1);
  await panel.button("Copy code").click();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("const x = '<b>';");

  await expect(page.getByText("A private aside")).toBeHidden();
  await panel.button("Thought").click();
  await expect(page.getByText("A private aside")).toBeVisible();
});

test("a tool call shows its live status, locations and coloured output", async ({ panel, page, turnlog }) => {
  const locations = [{ path: "{{cwd}}/cart.ts", line: 7 }];
  await panel.play([
    tool("t", { title: "npm test", kind: "execute", status: "in_progress", locations, content: output("starting\n") }),
    turnlog.hold(),
    toolUpdate("t", { status: "failed", content: output("starting\n\x1b[31mbroken\x1b[0m\n") }),
  ]);
  await expect(panel.button(/npm test/)).toHaveAccessibleName("npm test running starting");
  await panel.button(/npm test/).click();
  await expect(page.getByText("cart.ts:7", { exact: true })).toBeVisible();
  turnlog.release();
  await expect(panel.button(/npm test/)).toHaveAccessibleName("npm test failed");
  await expect(page.getByText("broken", { exact: true })).toHaveCSS("color", "rgb(185, 37, 43)");
  await panel.expectAccessible();
});

test("a turn's edits are listed by file, without those that failed", async ({ panel, page }) => {
  await panel.play([
    edit("1", "{{cwd}}/a.txt", "one\ntwo\n", "one\n2\n"),
    edit("2", "{{cwd}}/b.txt", null, "new\n"),
    edit("3", "{{cwd}}/a.txt", "one\n2\n", "one\n2\nthree\n"),
    edit("4", "{{cwd}}/c.txt", "x", "y", "failed"),
  ]);
  const edits = page.getByRole("region", { name: "Edits in this turn" });
  await expect(edits.getByRole("button")).toHaveText([/a\.txt\s*\+2 −1/, /b\.txt\s*\+1 −0/]);
  await edits.getByRole("button", { name: /a\.txt/ }).click();
  await expect(edits.locator("del")).toHaveText(["two"]);
  await expect(edits.locator("ins")).toHaveText(["2", "three"]);
  await panel.expectAccessible();
});

test("plans, usage and unknown updates have their places", async ({ panel, page }) => {
  const entry = (content: string, status: string) => ({ content, status, priority: "medium" });
  await panel.play([
    update("plan", { entries: [entry("Look", "completed"), entry("Leap", "in_progress"), entry("Land", "pending")] }),
    update("usage_update", { used: 40_000, size: 200_000, cost: { amount: 1.5, currency: "USD" } }),
    update("usage_update", { used: 50_000, size: 200_000 }),
    update("weather_report", { outlook: "drizzle" }),
  ]);
  await panel.button("Plan 1/3 Leap").click();
  await expect(page.locator(".plan li")).toHaveText(["Look", "Leap", "Land"]);
  await expect(page.getByTitle("Context: 50K of 200K tokens")).toHaveText("25% · $1.50");
  await expect(page.getByText("drizzle")).toBeHidden();
  await panel.button("Unknown update: weather_report").click();
  await expect(page.getByText("drizzle")).toBeVisible();
});

test("a crash says what to do next, and the session carries on", async ({ panel, page, turnlog }) => {
  const on = { "session/prompt@1": [{ stderr: "out of cheese\n" }, { exit: 3 }] };
  await panel.openSession(await turnlog.session(undefined, { on, record: turnlog.write("record") }));
  await panel.send("Go");
  await expect(page.getByRole("alert")).toContainText("The agent crashed");
  await expect(panel.turnEnds).toContainText("Failed");
  await expect(panel.list).toContainText("Failed");
  await expect(panel.link("See its stderr")).toBeVisible();
  await panel.expectAccessible();
  await panel.send("Again");
  await expect(panel.replies).toHaveText(["Again"]);
  await expect(page.getByRole("alert")).toHaveCount(1);
});

test("the view follows the stream until the reader scrolls up", async ({ panel, page, turnlog }) => {
  const lines = (word: string) => ({ repeat: 60, steps: [{ text: `${word} {{n}}\n\n` }] });
  await panel.play([lines("first"), turnlog.hold(), lines("second")]);
  await expect(page.getByText("first 60")).toBeInViewport();
  await panel.conversation.press("Home");
  await expect(page.getByText("first 1", { exact: true })).toBeInViewport();
  turnlog.release();
  await expect(panel.turnEnds).toBeAttached();
  await expect(page.getByText("first 1", { exact: true })).toBeInViewport();
  await panel.button("Latest").click();
  await expect(page.getByText("second 60")).toBeInViewport();
});

test("a long session opens at its end and pages back without holes", async ({ panel, page, turnlog }) => {
  const sessionId = await turnlog.session([
    { repeat: 230, steps: [tool("t{{n}}", { title: "step {{n}}", status: "completed" })] },
  ]);
  await turnlog.prompt(sessionId, "Go");
  await panel.openSession(sessionId);
  await expect(page.getByText("step 230")).toBeInViewport();
  await expect(page.locator(".tool")).toHaveCount(100);
  await panel.button("Show earlier").click();
  await expect(page.locator(".tool")).toHaveCount(200);
  await expect(page.getByText("step 131")).toBeInViewport();
  await panel.button("Show earlier").click();
  await expect(page.locator(".tool-title")).toHaveText(Array.from({ length: 230 }, (_, index) => `step ${index + 1}`));
  await expect(panel.button("Show earlier")).toBeHidden();
});

test("a session that runs on keeps only its newest entries in the page", async ({ panel, page }) => {
  await panel.play([{ repeat: 450, steps: [tool("t{{n}}", { title: "step {{n}}", status: "completed" })] }]);
  await expect(page.getByText("step 450")).toBeInViewport();
  await expect(page.getByText("step 1", { exact: true })).toHaveCount(0);
  await expect(panel.button("Show earlier")).toBeAttached();
});

test("the inspector and the audit trail show the record", async ({ panel, page }) => {
  await panel.play([
    askToRun("t", "make deploy"),
    toolUpdate("t", { status: "completed" }),
    edit("e", "{{cwd}}/a.txt", "a", "b"),
  ]);
  await panel.button("Yes, proceed").click();
  await expect(panel.turnEnds).toBeVisible();

  await page.locator(".tool").first().getByRole("button", { name: "Inspect events" }).click();
  await expect(panel.dialog.locator(".event strong")).toContainText([
    "tool_call",
    "permission_request",
    "permission_outcome",
  ]);
  await panel.button(/permission_outcome/).click();
  await expect(panel.dialog).toContainText('"optionId": "yes"');
  await panel.expectAccessible();
  await page.keyboard.press("Escape");
  await expect(page.locator(".tool").first().getByRole("button", { name: "Inspect events" })).toBeFocused();

  await page.getByRole("article", { name: "You" }).getByRole("button", { name: "Inspect events" }).press("Enter");
  await expect(panel.dialog).toContainText('"role": "user"');
  await page.keyboard.press("Escape");

  await panel.button("Audit trail").click();
  await expect(panel.dialog.getByRole("listitem")).toHaveText([
    /a\.txt.*completed.*No permission was asked/,
    /make deploy.*Allowed by you \(“Yes, proceed”\) · \w+ \d+, \d{4}, \d+:\d\d:\d\d/,
  ]);
  await panel.expectAccessible();
});

test("a message that a snapshot cut short is copied whole", async ({ panel, page, turnlog, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const sessionId = await turnlog.session([{ text: "```\n{{pad:1100000}}\n```\nThe end" }]);
  await turnlog.prompt(sessionId, "Go");
  await panel.openSession(sessionId);
  await page.getByRole("article", { name: "Agent" }).getByRole("button", { name: "Copy message" }).press("Enter");
  await expect.poll(() => page.evaluate(async () => (await navigator.clipboard.readText()).slice(-7))).toBe("The end");

  await page.evaluate("Object.defineProperty(window, 'isSecureContext', { value: false })");
  await panel.choose("Session actions", "Copy link");
  await expect(page.getByText("copying only over HTTPS")).toBeVisible();
});
