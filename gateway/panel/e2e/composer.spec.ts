import type { Page } from "@playwright/test";
import { expect, test } from "./panel";
import { pixel, select, update } from "./steps";

/** Pastes or drops a file on the composer, as the browser would deliver it. */
function deliver(page: Page, how: "paste" | "drop", name: string, type = "image/png") {
  return page.getByRole("textbox", { name: "Message" }).evaluate(
    (box, { how, name, type, pixel }) => {
      const data = new DataTransfer();
      data.items.add(new File([Uint8Array.fromBase64(pixel)], name, { type }));
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      box.dispatchEvent(how === "paste" ? new ClipboardEvent(how, init) : new DragEvent(how, init));
    },
    { how, name, type, pixel },
  );
}

test("slash commands and @ files complete by keyboard", async ({ panel, page, turnlog }) => {
  const path = turnlog.write("shop/src/cart total.ts");
  const availableCommands = ["compact", "review", "revert"].map((name) => ({ name, description: `Does ${name}` }));
  const sessionId = await panel.play([update("available_commands_update", { availableCommands })]);
  await expect(panel.turnEnds).toBeVisible();

  await page.keyboard.type("/rev");
  await expect(page.getByRole("option")).toHaveText([/\/review/, /\/revert/]);
  await panel.expectAccessible();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.keyboard.type("@cart");
  await expect(page.getByRole("option")).toHaveText([/src\/cart total\.ts/]);
  await page.keyboard.press("Tab");
  await expect(panel.composer).toHaveValue("/revert @src/cart total.ts ");
  await page.keyboard.press("Enter");
  await expect(panel.prompts).toHaveCount(2);
  expect((await turnlog.prompts(sessionId))[1]).toEqual([
    { type: "text", text: "/revert @src/cart total.ts" },
    { type: "resource_link", name: "src/cart total.ts", uri: `file://${encodeURI(path)}` },
  ]);
});

test("a draft with pasted and dropped images survives a reload", async ({ panel, page, turnlog }) => {
  const sessionId = await turnlog.session();
  await panel.openSession(sessionId);
  await deliver(page, "paste", "pasted.png");
  await deliver(page, "drop", "dropped.png");
  await deliver(page, "drop", "notes.pdf", "application/pdf");
  await expect(page.getByText("notes.pdf is not a PNG")).toBeVisible();
  await panel.composer.fill("line one");
  await panel.composer.press("Shift+Enter");
  await page.keyboard.type("line two");
  await expect(page.getByRole("list", { name: "Attachments" }).getByRole("img")).toHaveCount(2);
  await panel.expectAccessible();

  await page.reload();
  await expect(panel.composer).toHaveValue("line one\nline two");
  await panel.button("Remove pasted.png").click();
  await panel.composer.press("Enter");
  await expect(panel.prompts.getByRole("img")).toHaveCount(1);
  expect(await turnlog.prompts(sessionId)).toEqual([
    [
      { type: "text", text: "line one\nline two" },
      { type: "image", mimeType: "image/png", data: pixel },
    ],
  ]);
  await page.reload();
  await expect(panel.prompts).toHaveCount(1);
  await expect(panel.composer).toHaveValue("");
});

test("controls follow the agent's capabilities", async ({ panel, page, turnlog }) => {
  await panel.openSession(await turnlog.session(undefined, { initialize: { agentCapabilities: {} } }, "Plain"));
  await expect(panel.button("Attach an image")).toBeHidden();
  await expect(page.getByRole("combobox")).toHaveCount(0);
  await deliver(page, "paste", "a.png");
  await expect(page.getByText("Plain does not accept images")).toBeVisible();

  const configOptions = [
    select("mode", "Mode", ["Ask", "Plan"]),
    select("model", "Model", ["Small", "Large"]),
    select("effort", "Effort", ["Low", "High"]),
  ];
  const sessionId = await turnlog.session(undefined, { newSession: { configOptions } });
  await panel.openSession(sessionId);
  await expect(panel.button("Attach an image")).toBeVisible();
  await page.getByLabel("Model").click();
  await page.getByRole("option", { name: "Large" }).click();
  await page.getByLabel("Mode", { exact: true }).selectOption("Plan");
  await panel.button("More options").click();
  await page.getByRole("combobox", { name: "Effort" }).selectOption("High");
  await panel.expectAccessible();
  await expect
    .poll(async () =>
      (await turnlog.call("ui/session.snapshot", { sessionId })).configOptions.map((each) => each.currentValue),
    )
    .toEqual(["plan", "large", "high"]);
  await page.reload();
  await expect(page.getByLabel("Model")).toHaveValue("large");
});

test("prompts queue during a turn, and are held when it is stopped", async ({ panel, page }) => {
  await panel.play([{ text: "Busy" }, { hang: true }]);
  await expect(panel.replies).toHaveText(["Busy"]);
  const queue = page.getByRole("list", { name: "Queued prompts" }).getByRole("listitem");
  for (const [index, text] of ["second", "third", "fourth"].entries()) {
    await panel.send(text);
    await expect(queue).toHaveCount(index + 1);
  }
  await queue.nth(1).getByRole("button", { name: "Withdraw" }).click();
  await expect(queue).toHaveText([/Queued.*second/, /Queued.*fourth/]);
  await panel.expectAccessible();

  await panel.button("Stop").click();
  await expect(panel.turnEnds).toContainText("Stopped");
  await expect(queue).toHaveText([/Held.*second/, /Held.*fourth/]);
  await expect(page.getByRole("alert")).toHaveCount(0);
  await queue.last().getByRole("button", { name: "Edit" }).click();
  await expect(panel.composer).toHaveValue("fourth");
  await panel.button("Send now").click();
  await expect(panel.replies).toHaveText(["Busy", "second"]);
  await expect(queue).toHaveCount(0);
});

for (const lost of ["the prompt", "the server's answer"]) {
  test(`a prompt runs once when the socket drops and loses ${lost}`, async ({ panel, page, turnlog }) => {
    let sabotage = true;
    await page.routeWebSocket(/acp/, (socket) => {
      const server = socket.connectToServer();
      socket.onMessage(async (frame) => {
        if (!sabotage || !frame.includes("ui/session.prompt")) return server.send(frame);
        sabotage = false;
        if (lost !== "the prompt") {
          server.onMessage(() => socket.close());
          server.send(frame);
        } else await socket.close();
      });
    });
    const sessionId = await panel.play([{ text: "Heard" }, turnlog.hold()]);
    await expect(panel.replies).toHaveText(["Heard"]);
    await expect(page.locator(".outgoing")).toHaveCount(0);
    turnlog.release();
    await panel.send("Next");
    await expect(panel.replies).toHaveText(["Heard", "Next"]);
    expect(sabotage).toBe(false);
    expect(await turnlog.prompts(sessionId)).toHaveLength(2);
  });
}

test("a prompt written offline outlives the tab, and is sent once", async ({ panel, page, turnlog }) => {
  const sessionId = await turnlog.session();
  await panel.openSession(sessionId);
  await turnlog.stop();
  await expect(page.getByText("Offline.")).toBeVisible();
  await panel.send("While away");
  await expect(page.getByText("Will be sent when turnlog is back")).toBeVisible();
  await page.goto("about:blank");
  await turnlog.start();
  await panel.openSession(sessionId);
  await expect(panel.replies).toHaveText(["While away"]);
  await expect(page.locator(".outgoing")).toHaveCount(0);
  await expect(panel.composer).toHaveValue("");
  expect(await turnlog.prompts(sessionId)).toHaveLength(1);
});

test("a refused prompt is kept, to send again or edit", async ({ panel, page, turnlog }) => {
  const sessionId = await turnlog.session(undefined, { initialize: { agentCapabilities: {} } });
  const prompt = [
    { type: "text", text: "Precious words" },
    { type: "image", mimeType: "image/png", data: pixel },
  ];
  // Stands in for an agent that took images when this one was attached, and no longer does.
  await page.routeWebSocket(/acp/, (socket) => {
    const server = socket.connectToServer();
    socket.onMessage((frame) => {
      const call = JSON.parse(String(frame));
      if (call.method === "ui/session.prompt") call.params.prompt = prompt;
      server.send(JSON.stringify(call));
    });
  });
  await panel.openSession(sessionId);
  await panel.send("Precious words");
  await expect(page.getByRole("alert")).toContainText("image");
  await page.reload();
  await expect(panel.button("Send again")).toBeVisible();
  await panel.button("Edit").click();
  await expect(panel.composer).toHaveValue("Precious words");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test.describe("on a touch screen", () => {
  test.use({ hasTouch: true, isMobile: true, viewport: { width: 360, height: 640 } });

  test("Enter starts a new line, and the button sends", async ({ panel, turnlog }) => {
    const sessionId = await turnlog.session();
    await panel.openSession(sessionId);
    await panel.composer.pressSequentially("one\ntwo");
    await panel.button("Send").tap();
    await expect(panel.turnEnds).toBeVisible();
    expect(await turnlog.prompts(sessionId)).toEqual([[{ type: "text", text: "one\ntwo" }]]);
  });
});
