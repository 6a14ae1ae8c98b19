import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./panel";
import { askToRun, tool } from "./steps";

const numbers = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => from + index).join(" ");

test("a reload in the middle of a turn loses and repeats nothing, on one socket", async ({ panel, page, turnlog }) => {
  const counting = { repeat: 1500, rate: 1000, steps: [{ text: "{{n}} " }] };
  await panel.play([counting, askToRun("t", "ls"), turnlog.hold()]);
  await expect(panel.replies).toContainText("1 2 3");
  let sockets = 0;
  page.on("websocket", () => sockets++);
  await page.reload();
  await expect(panel.replies).toHaveText([numbers(1, 1500)]);
  await expect(panel.card).toBeVisible();
  expect(sockets).toBe(1);

  await page.reload();
  await panel.button("Yes, proceed").click();
  turnlog.release();
  await expect(panel.turnEnds).toContainText("Done");
  await expect(panel.prompts).toHaveText(["Go"]);
});

test("after the server is killed mid-turn, the page resumes from its last seq", async ({ panel, page, turnlog }) => {
  const calls: { method: string; params: { lastSeq?: number } }[] = [];
  page.on("websocket", (socket) => socket.on("framesent", ({ payload }) => calls.push(JSON.parse(String(payload)))));
  const on = { "session/prompt@1": [{ text: "Half a thought" }, tool("t", { title: "sleep" }), askToRun("u", "ls")] };
  const sessionId = await turnlog.session(undefined, { on, record: turnlog.write("record") });
  await panel.openSession(sessionId);
  await panel.send("Go");
  await expect(panel.list).toContainText("Needs you");
  await expect(panel.button("Yes, proceed")).toBeEnabled();
  const { seq } = await turnlog.call("ui/session.snapshot", { sessionId });

  await turnlog.stop("SIGKILL");
  await expect(page.getByText("Offline.")).toBeVisible();
  await expect(panel.button("Yes, proceed")).toBeDisabled();
  await panel.expectAccessible();
  calls.length = 0;
  await turnlog.start();

  await expect(page.getByRole("alert")).toContainText("The turn was interrupted");
  await expect(panel.turnEnds).toHaveText("Interrupted");
  await expect(page.getByText("Offline.")).toBeHidden();
  await expect(panel.card).toBeHidden();
  expect(calls.filter(({ method }) => /snapshot|replay/.test(method)).map(({ params }) => params.lastSeq)).toEqual([
    seq,
  ]);
  await panel.send("Again");
  await expect(panel.replies).toHaveText(["Half a thought", "Again"]);
});

test("after an older copy of the data is restored, the page shows that copy", async ({ panel, page, turnlog }) => {
  await panel.play([{ text: "Kept" }]);
  await expect(panel.turnEnds).toHaveCount(1);
  const [data, copy] = [join(turnlog.home, "data"), join(turnlog.home, "copy")];
  await turnlog.stop();
  cpSync(data, copy, { recursive: true });
  await turnlog.start();
  await panel.send("Lost");
  await expect(panel.turnEnds).toHaveCount(2);

  await turnlog.stop();
  rmSync(data, { recursive: true });
  renameSync(copy, data);
  await turnlog.start();
  await expect(panel.prompts).toHaveText(["Go"]);
  await expect(page.getByText("Offline.")).toBeHidden();
  await panel.send("Anew");
  await expect(panel.prompts).toHaveText(["Go", "Anew"]);
});

test("switching sessions never shows another's messages", async ({ panel, page, turnlog }) => {
  const stream = (word: string) => [
    { text: `${word} ` },
    turnlog.hold(),
    { repeat: 500, rate: 100, steps: [{ text: `${word} ` }] },
    { hang: true },
  ];
  const apple = await panel.play(stream("apple"));
  await expect(panel.replies).toContainText("apple");
  const pear = await panel.play(stream("pear"));
  await expect(panel.replies).toContainText("pear");
  await panel.composer.fill("only for pear");
  turnlog.release();

  const mixed = await page.evaluate(
    async (words) => {
      const mixed: string[] = [];
      new MutationObserver(() => {
        const current = document.querySelector(".session-row[aria-current=page]")?.getAttribute("href");
        const shown = document.querySelector("main")?.textContent ?? "";
        for (const [id, word] of words) if (current !== `#/s/${id}` && shown.includes(`${word} `)) mixed.push(word);
      }).observe(document.body, { subtree: true, childList: true, characterData: true });
      for (let round = 0; round < 15; round++) {
        location.hash = `#/s/${words[round % 2]?.[0]}`;
        for (let frame = 0; frame < round % 5; frame++) await new Promise(requestAnimationFrame);
      }
      return mixed;
    },
    [
      [apple, "apple"],
      [pear, "pear"],
    ] as const,
  );
  expect(mixed).toEqual([]);
  await expect(panel.composer).toHaveValue("");
  await panel.button("Stop").click();
  await expect(panel.turnEnds).toContainText("Stopped");
  const { messages } = await turnlog.call("ui/session.snapshot", { sessionId: apple });
  await expect(panel.replies).toHaveText([messages[1]?.content[0]?.text ?? "missing"]);
});

test("a missing or wrong token leads to a page that says how to get the link", async ({ panel, page, turnlog }) => {
  const sessionId = await turnlog.session();
  await page.goto(`${turnlog.link.origin}/#/s/${sessionId}`);
  await expect(page.getByRole("heading")).toHaveText("Connect to turnlog");
  await expect(page.getByRole("main")).toContainText("turnlog open --print");
  await panel.expectAccessible();
  await page.getByLabel("Link").fill("not a link");
  await panel.button("Connect").click();
  await expect(page.getByRole("alert")).toContainText("#token=");
  await page.getByLabel("Link").fill(turnlog.address);
  await panel.button("Connect").click();
  await expect(panel.composer).toBeVisible();

  await page.goto(`${turnlog.link.origin}/#token=wrong`);
  await expect(page.getByRole("heading")).toHaveText("This link's token is wrong");
  await expect(page.getByRole("main")).toContainText("turnlog open --print");
  await page.goto(turnlog.link.origin);
  await expect(panel.list).toHaveCount(1);
});
