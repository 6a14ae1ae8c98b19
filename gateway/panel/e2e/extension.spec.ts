import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, Panel, test, watchForFaults } from "./panel";
import { askToRun } from "./steps";
import { binary } from "./turnlog";

test("the extension pairs, reads a tab only when allowed, and survives being destroyed", async ({
  playwright,
  launchOptions,
  turnlog,
}) => {
  const site = createServer((_, response) => {
    response.setHeader("Content-Type", "text/html");
    response.end("<title>Recipe</title><p>Boil the water.</p><p id=pick>Add the tea.</p><p hidden>Unseen</p>");
  });
  await once(site.listen(0, "127.0.0.1").unref(), "listening");
  const siteUrl = `http://127.0.0.1:${(site.address() as AddressInfo).port}/`;
  const path = join(turnlog.home, "extension");
  execFileSync(binary, ["extension", path]);

  await using context = await playwright.chromium.launchPersistentContext(join(turnlog.home, "browser"), {
    ...launchOptions,
    args: [...(launchOptions.args ?? []), "--enable-unsafe-extension-debugging"],
    ignoreDefaultArgs: ["--disable-extensions"],
  });
  const browser = await context.browser()?.newBrowserCDPSession();
  if (!browser) throw new Error("Chromium gave no DevTools session");
  const { id } = await browser.send("Extensions.loadUnpacked", { path });
  const panelUrl = `chrome-extension://${id}/index.html`;

  // Playwright cannot drive a side panel itself, so the same page is opened in a tab beside the site's.
  async function openPanel() {
    const page = await context.newPage();
    const faults = watchForFaults(page);
    await page.setViewportSize({ width: 360, height: 700 });
    await page.goto(panelUrl);
    return { page, faults, panel: new Panel(page, turnlog) };
  }
  const sessionId = await turnlog.session([askToRun("t", "brew"), { text: "got {{answer}}" }]);
  const first = await openPanel();
  await first.page.getByLabel("Link").fill(`${turnlog.address}x`);
  await first.panel.button("Connect").click();
  await expect(first.page.getByRole("heading")).toHaveText("This link's token is wrong");
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await first.page.evaluate((link) => navigator.clipboard.writeText(link), turnlog.address);
  await first.page.getByLabel("Link").press("ControlOrMeta+v");
  await first.panel.list.click();
  expect(await first.page.evaluate(() => chrome.permissions.getAll())).toEqual({
    origins: [],
    permissions: ["activeTab", "scripting", "sidePanel"],
  });

  const tab = await context.newPage();
  await tab.goto(siteUrl);
  await tab.locator("#pick").selectText();
  await first.panel.choose("Attach", "This page's text");
  await expect(first.page.getByText("Click turnlog's toolbar icon")).toBeVisible();

  const { targetInfos } = await browser.send("Target.getTargets", { filter: [{ type: "tab" }] });
  const targetId = targetInfos.find(({ url }) => url === siteUrl)?.targetId ?? "";
  await browser.send("Extensions.triggerAction", { id, targetId });
  await expect
    .poll(() => first.page.evaluate(() => chrome.runtime.getContexts({ contextTypes: ["SIDE_PANEL"] })))
    .toHaveLength(1);

  const attachments = (panel: Panel) => panel.page.getByRole("list", { name: "Attachments" }).getByRole("listitem");
  for (const [index, item] of ["This page's text", "The selection", "A screenshot"].entries()) {
    await first.panel.choose("Attach", item);
    await expect(attachments(first.panel)).toHaveCount(index + 1);
  }
  await first.panel.button("Selection: Recipe").click();
  await expect(first.panel.dialog.locator("pre")).toHaveText("Add the tea.");
  await first.panel.button("Close").click();
  await first.panel.composer.fill("Make this");
  expect(await turnlog.prompts(sessionId)).toEqual([]);
  await first.page.close();

  const second = await openPanel();
  await expect(second.panel.composer).toHaveValue("Make this");
  await expect(attachments(second.panel)).toHaveCount(3);
  await second.panel.composer.press("Enter");
  await expect(second.panel.card).toBeVisible();
  await second.page.close();

  const third = await openPanel();
  await third.panel.button("Yes, proceed").click();
  await expect(third.panel.replies).toHaveText(["got yes"]);
  expect(await turnlog.prompts(sessionId)).toMatchObject([
    [
      { type: "text", text: "Make this" },
      { type: "resource", resource: { uri: siteUrl, text: "Boil the water.\n\nAdd the tea." } },
      { type: "resource", resource: { uri: siteUrl, text: "Add the tea." } },
      { type: "image", mimeType: "image/jpeg" },
    ],
  ]);
  expect([...first.faults, ...second.faults, ...third.faults]).toEqual([]);
  site.close();
});
