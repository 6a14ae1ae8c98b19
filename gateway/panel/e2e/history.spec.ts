import { readFileSync } from "node:fs";
import { expect, shortcut, test } from "./panel";
import { claudeHistory, output, tool } from "./steps";

test("search filters, and jumps to a hit deep in a long session", async ({ panel, page, turnlog }) => {
  const filler = (name: string) => ({
    repeat: 220,
    steps: [tool(`${name}{{n}}`, { title: `${name} {{n}}`, status: "completed" })],
  });
  const needle = tool("needle", { title: "grep", status: "completed", content: output("found a Zeppelin here") });
  await turnlog.prompt(await turnlog.session([filler("before"), needle, filler("after")], {}, "Digger"), "Dig");
  await turnlog.prompt(await turnlog.session([{ text: "Zeppe" }, { text: "lin again" }], {}, "Talker"), "Talk");

  await panel.open();
  await expect(panel.list).toHaveCount(2);
  await page.keyboard.press(shortcut("k"));
  const hits = page.getByRole("search").getByRole("link");
  await expect(async () => {
    await page.getByRole("searchbox").fill("");
    await page.getByRole("searchbox").fill("zeppelin");
    await expect(hits).toHaveCount(2, { timeout: 2000 });
  }).toPass();
  await expect(hits.locator("mark")).toHaveText(["Zeppelin", "Zeppelin"]);
  await panel.expectAccessible();
  for (const [label, value] of Object.entries({ To: "2020-01-01", From: "2999-01-01", Folder: "/elsewhere" })) {
    await page.getByLabel(label, { exact: true }).fill(value);
    await expect(page.getByText("Nothing matches.")).toBeVisible();
    await page.getByLabel(label, { exact: true }).fill("");
    await expect(hits).toHaveCount(2);
  }
  await page.getByLabel("Agent", { exact: true }).selectOption("Digger");
  await expect(hits).toHaveText([/Dig/]);

  await hits.click();
  await expect(page.locator(".entry[aria-current]").getByText("found a Zeppelin here")).toBeInViewport();
  await panel.button("Show later").click();
  await expect(page.locator(".tool-title", { hasText: "after" })).toHaveCount(220);
  await page.goBack();
  await expect(page.getByRole("searchbox")).toHaveValue("zeppelin");
  await hits.click();
  await expect(panel.button("Show later")).toBeAttached();
  await panel.button("Latest").click();
  await expect(page.getByText("after 220")).toBeInViewport();
});

test("found history is offered, and imported only when asked, and continued", async ({ panel, page, turnlog }) => {
  const id = "5d0c1f7e-2b1a-4c3d-9e8f-000000000001";
  turnlog.write(
    `.claude/projects/-projects-archive/${id}.jsonl`,
    claudeHistory(id, "Old question", "Old <b>answer</b>"),
  );
  await panel.open();
  await expect(page.getByText("Found 1 session from Claude Code")).toBeVisible();
  await panel.link("Review").click();
  await expect(page.getByText("New: 1 session, 1 turn")).toBeVisible();
  await panel.expectAccessible();
  expect(await turnlog.call("ui/session.list", {})).toEqual([]);

  await panel.button("Import Claude Code").click();
  await expect(page.getByText("Imported 1 session, 1 turn")).toBeVisible();
  await panel.list.click();
  await expect(panel.replies).toHaveText(["Old <b>answer</b>"]);
  await panel.send("New question");
  await expect(panel.prompts).toHaveText(["Old question", "New question"]);
  await expect(panel.conversation).toContainText("The agent gets a transcript of 2 messages");
  await panel.link("Import").click();
  await expect(page.getByText("Nothing new")).toBeVisible();
});

test("a session is handed off from a turn, exported, and deleted with its fork named", async ({
  panel,
  page,
  turnlog,
}) => {
  await turnlog.profile({ on: { "session/prompt": [{ text: "Taken over" }] } }, "Successor");
  const original = await panel.play([{ text: "One" }]);
  await expect(panel.turnEnds).toHaveCount(1);
  await panel.send("Two");
  await expect(panel.turnEnds).toHaveCount(2);

  await panel.button("Fork from here").first().click();
  await page.getByRole("radio", { name: "Successor" }).check();
  await panel.expectAccessible();
  await panel.button("Fork").click();
  await expect(page.getByText("The agent gets a transcript of 2 messages")).toBeVisible();
  await panel.send("Carry on");
  await expect(panel.replies).toHaveText(["One", "Taken over"]);

  await panel.link("Open the original").click();
  await expect(panel.replies).toHaveText(["One", "Two"]);
  async function exported(item: string) {
    const [download] = await Promise.all([page.waitForEvent("download"), panel.choose("Session actions", item)]);
    return { name: download.suggestedFilename(), text: readFileSync(await download.path(), "utf8") };
  }
  expect(await exported("Export as Markdown")).toEqual({ name: "Go.md", text: expect.stringMatching(/One.*Two/s) });
  const { seq } = await turnlog.call("ui/session.snapshot", { sessionId: original });
  expect((await exported("Export as JSONL")).text.trim().split("\n")).toHaveLength(seq);

  await panel.choose("Session actions", "Delete…");
  await expect(panel.dialog).toContainText("Its forks are copies");
  await panel.button("Delete").click();
  await expect(panel.list).toHaveText([/Successor/]);
  await expect(turnlog.call("ui/session.snapshot", { sessionId: original })).rejects.toMatchObject({
    code: "session_not_found",
  });
});
