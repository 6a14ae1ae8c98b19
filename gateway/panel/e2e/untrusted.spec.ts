import { expect, test } from "./panel";
import { askToRun, edit, output, tool, update } from "./steps";

test("what an agent says stays text, and fetches nothing", async ({ panel, page, turnlog }) => {
  const bait = `${turnlog.link.origin}/bait`;
  const markup = `<img src="${bait}" onerror="document.title='ran'">`;
  const fetched: string[] = [];
  page.on("request", (request) => request.url().includes("bait") && fetched.push(request.url()));
  await panel.play([
    update("session_info_update", { title: markup }),
    { text: `${markup}\n\n<script>document.title='ran'</script>\n\n<style>@import "${bait}"</style>\n\n` },
    { text: `![remote](${bait}) [script](javascript:alert(1)) [coded](java&Tab;script&colon;alert(1)) ` },
    { text: `[data](data:text/html,x) [file](file:///nothing) [route](#token=x) [web](${bait})\n\n` },
    { text: `\`\`\`html\n${markup}\n\`\`\`\n` },
    update("agent_message_chunk", { content: { type: "image", mimeType: "image/png", data: "", uri: bait } }),
    update("agent_message_chunk", { content: { type: "resource_link", name: "link", uri: "javascript:alert(1)" } }),
    tool("t", { title: markup, status: "completed", content: output(`\x1b]8;;javascript:alert(1)\x07${markup}`) }),
    edit("e", `/${markup}`, markup, "<svg onload=alert(1)>"),
    askToRun("p", markup),
  ]);
  await expect(panel.card.locator(".command")).toHaveText(markup);
  await expect(panel.replies.locator(".hljs-tag")).toHaveText(markup);
  for (const row of await page.locator(".tool > * > [aria-expanded]").all()) await row.click();
  await expect(panel.conversation.locator("del")).toHaveText(markup);
  await expect(page.getByRole("heading", { level: 1 })).toContainText("<img src=");

  await expect(page.locator("main :is(img, script, style, iframe, [onerror], [onload])")).toHaveCount(0);
  await expect(panel.conversation.getByRole("link")).toHaveText(["remote", "web", "Image"]);
  for (const link of await panel.conversation.getByRole("link").all()) {
    await expect(link).toHaveAttribute("href", bait);
    await expect(link).toHaveAttribute("rel", "noopener noreferrer");
  }
  expect(fetched).toEqual([]);
});

test("the content security policy stops inline scripts and remote images by itself", async ({ page, turnlog }) => {
  await page.goto(turnlog.address);
  const stopped = await page.evaluate(
    async (elsewhere) => {
      const directives: string[] = [];
      const both = Promise.withResolvers<string[]>();
      document.addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
        if (directives.push(effectiveDirective) === 2) both.resolve(directives.sort());
      });
      document.body.append(
        Object.assign(document.createElement("script"), { textContent: "document.title = 'ran'" }),
        Object.assign(new Image(), { src: `${elsewhere}/icon.svg` }),
      );
      return both.promise;
    },
    turnlog.link.origin.replace("127.0.0.1", "localhost"),
  );
  expect(stopped).toEqual(["img-src", "script-src-elem"]);
});

test("updates of the wrong shape spoil only their own rows", async ({ panel, page }) => {
  await panel.play([
    tool("a", { title: "odd", kind: "constructor", status: "__proto__", locations: [null, 7], rawInput: 3 }),
    tool("b", { title: "odder", status: "completed", content: [{ type: "diff", path: 4, newText: {} }, null] }),
    update("plan", { entries: [null] }),
    update("available_commands_update", { availableCommands: [{ name: 5 }, null] }),
    update("config_option_update", { configOptions: [{ id: "x", type: "select", options: [null] }] }),
    update("usage_update", { used: 1, size: 0, cost: { amount: 1, currency: "doubloons" } }),
    { text: `${"> ".repeat(5000)}deep` },
    tool("c", { title: "between" }),
    { text: "Still here" },
  ]);
  await expect(panel.replies.last()).toHaveText("Still here");
  await expect(panel.turnEnds).toContainText("Done");
  await panel.composer.pressSequentially("/x");
  await panel.send("And usable");
  await expect(panel.replies.last()).toHaveText("And usable");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Go");
});

test("a 20 MB output and a 50,000-line diff come collapsed, and open a page at a time", async ({ panel, page }) => {
  const lines = (word: string) => Array.from({ length: 50_000 }, (_, index) => `${word} ${index + 1}\n`).join("");
  await panel.play([
    tool("t", {
      title: "dump",
      kind: "execute",
      status: "completed",
      content: output("{{pad:20000000}}\nthe very end"),
    }),
    edit("e", "{{cwd}}/big.txt", lines("old"), lines("new")),
  ]);
  const size = () => page.evaluate(() => document.body.innerHTML.length);
  for (const arrival of ["live", "from a snapshot"]) {
    if (arrival !== "live") await page.reload();
    await expect(panel.turnEnds).toContainText("Done");
    await expect(panel.button(/^big\.txt/)).toContainText("+50,000 −50,000");
    await expect(panel.button(/^dump/)).toHaveAttribute("aria-expanded", "false");
    await expect(panel.button(/^Edit big/)).toHaveAttribute("aria-expanded", "false");
    await panel.button(/^dump/).click();
    await expect(panel.conversation.locator("pre").last()).toContainText("the very end");
    await panel.button(/^Edit big/).click();
    await expect(page.getByText("Rows 1–300 of 100,000")).toBeVisible();
    await page.locator(".diff").getByRole("button", { name: "Next" }).click();
    await expect(page.locator("del").first()).toHaveText("old 301");
    expect(await size()).toBeLessThan(150_000);
  }
});
