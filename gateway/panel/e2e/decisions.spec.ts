import { expect, Panel, shortcut, test } from "./panel";
import { askForm, askToRun, edit, options, update } from "./steps";

const reportAnswer = { text: "got {{answer}}" };

test("a card shows the exact command, and only deliberate keys answer it", async ({ panel, page, turnlog }) => {
  await panel.play([turnlog.hold(), askToRun("a", "rm -rf build \u202e# safe"), askToRun("b", "make"), reportAnswer]);
  await panel.composer.pressSequentially("typing");
  turnlog.release();
  await expect(panel.card.locator(".command")).toHaveText("rm -rf build ‹U+202E›# safe");
  await expect(panel.card.locator(".option")).toHaveText(options.map(({ name }) => name));
  await expect(panel.button("Yes, proceed")).toBeEnabled();
  await panel.expectAccessible();

  await page.keyboard.type(" y 1 a");
  await expect(panel.composer).toHaveValue("typing y 1 a");
  await page.keyboard.press(shortcut("a"));
  await expect(panel.card).toBeFocused();
  for (const key of ["Enter", "Space", "y", "1"]) await page.keyboard.press(key);
  await page.keyboard.press("ArrowDown");
  await expect(panel.button("Yes, proceed")).toBeFocused();
  await expect(panel.card).toContainText("rm -rf build");

  // Enter stays down while the next card appears.
  await page.keyboard.down("Enter");
  await expect(panel.card.locator(".command")).toHaveText("make");
  await expect(panel.button("Yes, proceed")).toBeEnabled();
  await expect(panel.composer).toBeFocused();
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await expect(panel.composer).toHaveValue("typing y 1 a");

  for (const key of [shortcut("a"), "ArrowUp", "Enter"]) await page.keyboard.press(key);
  await expect(panel.replies).toHaveText(["got no"]);
});

test("a click just as a card appears does nothing", async ({ panel, page }) => {
  await page.clock.install();
  await panel.play([askToRun("a", "ls"), askToRun("b", "make"), reportAnswer]);
  await expect(panel.button("Yes, proceed")).toBeEnabled();
  await page.clock.pauseAt(Date.now() + 3_600_000);
  await panel.button("Yes, proceed").click();
  await expect(async () => {
    await page.clock.runFor(17);
    expect(await panel.card.locator(".command").allTextContents()).toEqual(["make"]);
  }).toPass({ intervals: [500] });
  await panel.button("Yes, proceed").click({ force: true });
  await page.clock.resume();
  await panel.button("No").click();
  await expect(panel.replies).toHaveText(["got no"]);
});

test("a card shows the diff that was announced before the request, however large", async ({ panel, page }) => {
  const rest = "unchanged\n".repeat(10_000);
  await panel.play([
    edit("e", "{{cwd}}/a.txt", `old words\n${rest}`, `new words\n${rest}`, "pending"),
    { permission: "e", params: { toolCall: { toolCallId: "e" }, options } },
  ]);
  await expect(panel.card).toContainText("a.txt");
  await page.reload();
  await expect(panel.card.locator("del")).toHaveText("old words");
  await expect(panel.card.locator("ins")).toHaveText("new words");
});

test("a command cannot hide its end in a small card, or itself in the audit trail", async ({ panel, page }) => {
  await page.setViewportSize({ width: 360, height: 520 });
  const entries = Array(30).fill({ content: "Step", status: "pending", priority: "low" });
  await panel.play([
    update("plan", { entries }),
    askToRun("a", `ls${"\n".repeat(60)}rm -r build`),
    askToRun("b", "make {{pad:100000}}"),
  ]);
  await expect(panel.card.getByText("61 lines")).toBeInViewport();
  await expect(panel.card.getByText("More below")).toBeVisible();
  await panel.card.locator(".card-body").evaluate((body) => body.scrollTo(0, body.scrollHeight));
  await expect(panel.card.getByText("More below")).toBeHidden();

  await panel.button(/^Plan/).click();
  await panel.composer.fill("a long draft\n".repeat(20));
  await expect(panel.card.getByRole("heading")).toBeInViewport({ ratio: 1 });
  await expect(panel.button("Stop")).toBeInViewport({ ratio: 1 });

  await panel.button("No").click();
  await expect(panel.card).toContainText("100,005 characters");
  await panel.button("Audit trail").click();
  await expect(panel.dialog.getByRole("link")).toHaveText([/^make x/, /rm -r build$/]);
});

test("two tabs follow one session, and a card answered in one leaves the other", async ({
  panel,
  context,
  turnlog,
}) => {
  const sessionId = await panel.play([{ text: "First. " }, askToRun("t", "ls"), reportAnswer]);
  const other = new Panel(await context.newPage(), turnlog);
  await other.openSession(sessionId);
  await expect(panel.card).toBeVisible();
  await other.button("Yes, proceed").click();
  for (const tab of [panel, other]) {
    await expect(tab.card).toBeHidden();
    await expect(tab.replies).toHaveText(["First.", "got yes"]);
  }
  await other.send("From the other tab");
  await expect(panel.prompts).toHaveText(["Go", "From the other tab"]);
});

test("a form is checked, and answers with typed values", async ({ panel, page }) => {
  const fields = {
    name: { type: "string", title: "Name", minLength: 2 },
    port: { type: "integer", title: "Port", default: 8080 },
    tls: { type: "boolean", title: "Use TLS" },
    region: { type: "string", title: "Region", oneOf: [{ const: "eu", title: "Europe" }] },
    tags: { type: "array", title: "Tags", maxItems: 1, items: { type: "string", enum: ["web", "api"] } },
  };
  await panel.play([askForm("Where to?", fields, ["name"]), { text: "`{{answer}}`" }]);
  await panel.button("Submit").click();
  await expect(page.getByLabel("Name")).toBeFocused();
  await page.getByLabel("Name").fill("shop");
  for (const label of ["Use TLS", "Europe", "web", "api"]) await page.getByLabel(label, { exact: true }).check();
  await panel.button("Submit").click();
  await expect(page.getByRole("alert")).toContainText("Tags: choose at most 1");
  await panel.expectAccessible();
  await page.getByLabel("web", { exact: true }).uncheck();
  await panel.button("Submit").click();
  expect(JSON.parse(await panel.replies.innerText())).toEqual({
    action: "accept",
    content: { name: "shop", port: 8080, tls: true, region: "eu", tags: ["api"] },
  });
});

test("a request to visit a page shows its whole address, and can be declined", async ({ panel, turnlog }) => {
  const url = `${turnlog.link.origin}/api/health`;
  const params = { mode: "url", message: "Sign in first", url, elicitationId: "e" };
  await panel.play([{ request: "elicitation/create", params }, reportAnswer]);
  await expect(panel.link(url)).toHaveAttribute("href", url);
  await panel.button("Decline").click();
  await expect(panel.replies).toContainText("decline");
});

test("a session that needs the user stands out, and notifies if asked to", async ({
  panel,
  page,
  turnlog,
  context,
}) => {
  await context.grantPermissions(["notifications"]);
  const shown: string[] = [];
  await page.exposeFunction("notified", (text: string) => shown.push(text));
  await page.addInitScript(`Notification = class extends Notification {
    constructor(title, options) { super(title, options); notified(title + ": " + options.body); } }`);
  const waiting = await turnlog.session([askToRun("t", "ls"), turnlog.hold()]);
  await panel.openSession(await turnlog.session());
  await panel.choose("Settings", "Turn on notifications");
  await expect(page.getByText("Turn off notifications")).toBeAttached();

  const turn = turnlog.prompt(waiting, "Tidy up");
  await expect(panel.list.first()).toHaveText(/Tidy up.*Needs you/);
  await expect(page).toHaveTitle(/^\(1\) Needs you/);
  await expect.poll(() => shown).toEqual(["Tidy up: Needs your answer"]);
  await panel.list.first().click();
  await panel.button("Yes, proceed").click();
  await expect(page).toHaveTitle("Tidy up · turnlog");

  await panel.link("Agents").click();
  await expect(page).toHaveTitle("turnlog");
  turnlog.release();
  await turn;
  await expect(panel.list.first()).toContainText("Done");
  await expect.poll(() => shown).toEqual(["Tidy up: Needs your answer", "Tidy up: Finished its turn"]);
});

test("a remembered answer becomes a rule that can be revoked", async ({ panel, page }) => {
  await panel.play([askToRun("a", "make test"), askToRun("b", "make test"), reportAnswer]);
  await page.getByLabel(/Remember/).check();
  await panel.button("Yes, proceed").click();
  await expect(panel.replies).toHaveText(["got yes"]);
  await panel.link("Rules").click();
  await expect(page.getByRole("main").getByRole("listitem")).toHaveText([/allow\s*make test/]);
  await panel.expectAccessible();
  await panel.button("Revoke").click();
  await expect(page.getByText("No rules.")).toBeVisible();
});
