import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, shortcut, test } from "./panel";
import { fixtureAgent } from "./turnlog";

test("the list is live, and a session can be renamed, linked to and closed", async ({
  panel,
  page,
  turnlog,
  context,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await panel.open();
  await expect(page.getByText("No sessions yet.")).toBeVisible();
  const sessionId = await turnlog.session([turnlog.hold()], {}, "Helper");
  const turn = turnlog.prompt(sessionId, "Sort the stock");
  await expect(panel.list).toHaveText([/Sort the stock.*Helper · shop.*Working/]);
  turnlog.release();
  await turn;

  await panel.list.click();
  await panel.choose("Session actions", "Rename…");
  await page.keyboard.type("Inventory");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Inventory");
  await panel.choose("Session actions", "Close session");
  await expect(panel.list).toHaveText([/Inventory.*Closed/]);

  await panel.choose("Session actions", "Copy link");
  const link = await page.evaluate(() => navigator.clipboard.readText());
  expect(link).toBe(`${turnlog.link.origin}/#/s/${sessionId}`);
  await page.goto("about:blank");
  await page.goto(link);
  await expect(panel.prompts).toHaveText(["Sort the stock"]);
  await panel.open("#/s/no-such-session");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Session unavailable");
});

test("at 360 px, a session starts in a browsed folder by keyboard alone", async ({ panel, page, turnlog }) => {
  await page.setViewportSize({ width: 360, height: 640 });
  turnlog.write("shop/api/README");
  await turnlog.profile({ on: { "session/prompt": [{ text: "wide".repeat(60) }] } });
  await panel.open();
  await expect(page.getByLabel("Folder", { exact: true })).toHaveValue(turnlog.workspace);

  async function tabToAndPress(name: string, key = "Tab") {
    const target = panel.button(name).or(panel.link(name));
    await expect(target).toBeVisible();
    for (let left = 20; left > 0 && !(await target.evaluate((each) => each === document.activeElement)); left--) {
      await page.keyboard.press(key);
    }
    await expect(target).toBeFocused();
    await page.keyboard.press("Enter");
  }
  await tabToAndPress("Browse");
  await tabToAndPress("api");
  await expect(page.getByText("No folders inside.")).toBeVisible();
  await panel.expectAccessible();
  await tabToAndPress("Start session");
  await expect(panel.composer).toBeFocused();
  await page.keyboard.type("Where are you?\n");
  await expect(panel.replies).toContainText("widewide");
  expect(await turnlog.call("ui/session.list", {})).toMatchObject([{ cwd: `${turnlog.workspace}/api` }]);
  expect(await panel.conversation.evaluate((box) => box.scrollWidth)).toBeLessThanOrEqual(360);
  await tabToAndPress("Sessions", "Shift+Tab");
  await expect(panel.list).toBeVisible();
  await panel.expectAccessible();
});

test("sessions are switched by keyboard at either width, and a dialog does not follow", async ({
  panel,
  page,
  turnlog,
}) => {
  const sessionIds = [await turnlog.session(), await turnlog.session()];
  for (const [index, sessionId] of sessionIds.entries()) await turnlog.prompt(sessionId, `Task ${index}`);
  await panel.open();
  await expect(panel.list).toHaveText([/Task 1/, /Task 0/]);
  for (const { width, keys, shown } of [
    { width: 1100, keys: ["Enter"], shown: "Task 1" },
    { width: 360, keys: ["ArrowDown", "Enter"], shown: "Task 0" },
  ]) {
    await page.setViewportSize({ width, height: 640 });
    await page.keyboard.press(shortcut("l"));
    await expect(panel.list.first()).toBeFocused();
    for (const key of keys) await page.keyboard.press(key);
    await expect(panel.prompts).toHaveText([shown]);
    await expect(panel.composer).toBeFocused();
  }

  await panel.choose("Session actions", "Delete…");
  await expect(panel.dialog).toContainText("Task 0");
  await page.goBack();
  await expect(panel.dialog).toBeHidden();
});

test("a profile is added, fails clearly, is repaired and shows its stderr", async ({ panel, page, turnlog }) => {
  await panel.open("#/agents");
  await panel.button("Add profile").click();
  await page.getByLabel("Name", { exact: true }).fill("Mine");
  await page.getByLabel("Command").fill("/no/such/agent");
  await page.getByLabel("Arguments").fill('{"start": [{"stderr": "greeting is {{env:GREETING}}"}]}');
  await panel.button("Add variable").click();
  await page.getByLabel("Variable name").fill("GREETING");
  await page.getByLabel("Variable value").fill("ahoy");
  await panel.expectAccessible();
  await panel.button("Save").click();

  await panel.link(/^Mine/).click();
  await expect(page.getByRole("alert")).toContainText("/no/such/agent");
  await panel.button("Edit profile").click();
  await expect(page.getByLabel("Variable value")).toHaveValue("");
  await panel.dialog.getByLabel("Command").fill(fixtureAgent);
  await panel.button("Save").click();
  await expect(page.getByText("Answers the handshake as fixture")).toBeVisible();
  await expect(async () => {
    await panel.button("Refresh stderr").click();
    await expect(page.getByText("greeting is ahoy")).toBeVisible({ timeout: 1000 });
  }).toPass();
  await panel.expectAccessible();

  await panel.choose("Profile actions", "Delete…");
  await panel.button("Delete").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Agents");
  await expect(panel.link(/^Mine/)).toBeHidden();
  expect(await turnlog.call("ui/agents.profiles.list", {})).toHaveLength(1);
});

test("an agent that needs a login leads to it", async ({ panel, page, turnlog }) => {
  const visit = {
    mode: "url",
    message: "Enter code 1234",
    url: `${turnlog.link.origin}/api/health`,
    elicitationId: "e",
  };
  await turnlog.profile({
    record: turnlog.write("record"),
    initialize: { authMethods: [{ id: "sso", name: "Company account" }] },
    on: {
      authenticate: [{ request: "elicitation/create", params: visit }, turnlog.hold()],
      "session/new@1#1": [{ error: { code: -32000, message: "Authentication required" } }],
    },
  });
  await panel.open("#/new");
  await page.getByRole("radio", { name: "Scripted 1" }).check();
  await panel.button("Start session").click();
  await expect(page.getByRole("alert")).toContainText("The agent needs a login");
  await panel.link("Log in").click();
  await panel.button("Log in: Company account").click();
  await expect(panel.link(visit.url)).toBeVisible();
  turnlog.release();
  await expect(page.getByText("logged in", { exact: true })).toBeVisible();
  await page.getByRole("main").getByRole("link", { name: "New session" }).click();
  await panel.button("Start session").click();
  await expect(panel.composer).toBeVisible();
});

test("an agent is installed from a registry, and then runs", async ({ panel, page, turnlog }) => {
  const program = readFileSync(fixtureAgent);
  const registry = createServer((request, response) => {
    if (request.url === "/widget") return response.end(program);
    const sha256 = createHash("sha256").update(program).digest("hex");
    const platform = `${process.platform}-${process.arch === "x64" ? "x86_64" : "aarch64"}`;
    const binary = { [platform]: { archive: `http://${request.headers.host}/widget`, sha256, cmd: "./widget" } };
    const agent = {
      id: "widget",
      name: "Widget",
      version: "1.0.0",
      description: "Makes widgets",
      distribution: { binary },
    };
    response.end(JSON.stringify({ version: "1.0.0", agents: [agent] }));
  });
  await once(registry.listen(0, "127.0.0.1").unref(), "listening");
  await turnlog.stop();
  await turnlog.start({
    TURNLOG_REGISTRY_URL: `http://127.0.0.1:${(registry.address() as AddressInfo).port}/registry.json`,
  });

  await panel.open("#/agents");
  await panel.button("Install Widget").click();
  await expect(panel.button("Uninstall Widget")).toBeVisible();
  await panel.expectAccessible();
  await panel.link(/^Widget/).click();
  await expect(page.getByText("Answers the handshake as fixture")).toBeVisible();
  registry.close();
});
