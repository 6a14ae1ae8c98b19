import type { Page } from "@playwright/test";
import { expect, test } from "./panel";
import { askForm, askToRun, claudeHistory, edit, options, output, select, tool, toolUpdate, update } from "./steps";

/** Saves the page in both themes and at both widths, under test-results/screenshots. */
async function shoot(page: Page, name: string) {
  await page.mouse.move(0, 0);
  for (const width of [360, 1200]) {
    await page.setViewportSize({ width, height: 840 });
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `test-results/screenshots/${name}-${width}-${colorScheme}.png` });
    }
  }
}

const total = (sum: string) =>
  `export function total(lines: Line[]): number {\n  const sum = ${sum};\n  return sum + shipping(lines);\n}\n`;
const before = total("lines.reduce((a, line) => a + line.price * line.count, 0)");
const after = total("lines.reduce((a, line) => a + cents(line.price) * line.count, 0)");
const failure =
  "\x1b[32m✓\x1b[0m adds shipping\n\x1b[31m✗ totals three items\x1b[0m\n  expected \x1b[1m0.3\x1b[0m, got 0.30000000000000004\n";
const step = (content: string, status: string) => ({ content, status, priority: "medium" });

const explanation = `Prices are added as floats, so the error grows with each line. Counting in **whole cents** avoids it:

\`\`\`ts
const cents = (price: number) => Math.round(price * 100);
\`\`\`
`;

const summary = `### What changed

- \`total\` now adds whole cents, as [the style guide](http://localhost/money) asks
- Rounding happens once, at the edge

| Case | Before | After |
|---|---|---|
| 3 × 0.10 | 0.30000000000000004 | 0.30 |
`;

const fix = [
  update("available_commands_update", {
    availableCommands: [
      { name: "review", description: "Review the current changes", input: { hint: "branch" } },
      { name: "compact", description: "Summarise the conversation to free context" },
    ],
  }),
  update("plan", {
    entries: [
      step("Reproduce the failure", "completed"),
      step("Count in cents", "in_progress"),
      step("Run the tests", "pending"),
    ],
  }),
  update("usage_update", { used: 46_000, size: 200_000, cost: { amount: 0.42, currency: "USD" } }),
  { thought: "An error of that size smells of floating point." },
  tool("test", {
    title: "npm test -- cart",
    kind: "execute",
    status: "failed",
    rawInput: { command: "npm test -- cart" },
    content: output(failure),
  }),
  tool("read", {
    title: "Read src/cart.ts",
    kind: "read",
    status: "completed",
    locations: [{ path: "{{cwd}}/src/cart.ts", line: 12 }],
  }),
  { text: explanation },
  edit("edit", "{{cwd}}/src/cart.ts", before, after, "pending"),
  { permission: "edit", params: { toolCall: { toolCallId: "edit" }, options } },
  toolUpdate("edit", { status: "completed" }),
  askToRun("again", "npm test -- --coverage cart checkout"),
  toolUpdate("again", { status: "completed" }),
  update("weather_report", { outlook: "fine" }),
  { text: summary },
];

test("every state", async ({ panel, page, turnlog }) => {
  const id = "5d0c1f7e-2b1a-4c3d-9e8f-000000000001";
  turnlog.write(
    `.claude/projects/-projects-archive/${id}.jsonl`,
    claudeHistory(id, "Why is the cart slow?", "An index is missing."),
  );
  turnlog.write("shop/src/cart.ts");
  await page.goto(turnlog.link.origin);
  await shoot(page, "pairing");
  await page.goto(turnlog.address);

  const busy = await turnlog.session(
    [
      tool("t", {
        title: "npm run build",
        kind: "execute",
        status: "in_progress",
        content: output("bundling 212 modules"),
      }),
      { hang: true },
    ],
    {},
    "Builder",
  );
  turnlog.prompt(busy, "Move the build to the new bundler").catch(() => {});
  const crashed = await turnlog.session(
    [{ text: "Starting." }, { stderr: "fatal: out of memory\n" }, { exit: 3 }],
    {},
    "Indexer",
  );
  await turnlog.prompt(crashed, "Index the product catalogue").catch(() => {});
  await turnlog.prompt(await turnlog.session([{ text: "Drafted." }], {}, "Writer"), "Draft the release notes");
  await panel.open("#/new");
  await panel.button("Browse").click();
  await shoot(page, "new");

  const configOptions = [
    select("mode", "Mode", ["Ask first", "Plan"]),
    select("model", "Model", ["Large model", "Small model"]),
    select("effort", "Effort", ["Low", "High"]),
    { id: "fast", name: "Fast mode", type: "boolean", currentValue: true },
  ];
  await panel.openSession(await turnlog.session(fix, { newSession: { configOptions } }, "Scripted agent"));
  await panel.button("More options").click();
  await shoot(page, "blank");
  await page.getByLabel("Model").click();
  await page.screenshot({ path: "test-results/screenshots/picker.png" });
  await page.keyboard.press("Escape");
  await panel.send("The cart total is off by a fraction of a cent. Find out why and fix it.");
  await expect(panel.button("Yes, proceed")).toBeEnabled();
  await shoot(page, "permission-edit");
  await panel.button(/^Plan/).click();
  await panel.composer.click();
  await page.screenshot({ path: "test-results/screenshots/manual.png" });
  await panel.button("Yes, proceed").click();
  await expect(panel.card).toContainText("coverage");
  await panel.send("Then update the changelog");
  await expect(panel.button("Yes, proceed")).toBeEnabled();
  await shoot(page, "permission-command");
  await panel.button(/^Plan/).click();
  await panel.button("Withdraw").click();
  await panel.button("Yes, and don't ask again").click();
  await expect(panel.turnEnds).toBeVisible();
  await panel.composer.pressSequentially("/");
  await shoot(page, "commands");
  await panel.composer.fill("");
  await panel.composer.pressSequentially("See @cart");
  await page.getByRole("option", { name: /cart\.ts/ }).click();
  await panel.button(/^src\/cart\.ts \+/).click();
  await panel.button("Session actions").click();
  await shoot(page, "done");
  await page.keyboard.press("Escape");
  for (const row of ["Thought", /^npm test -- cart/, /^Edit /]) await panel.button(row).click();
  await panel.prompts.scrollIntoViewIfNeeded();
  await shoot(page, "tools");

  const dialogs = {
    inspector: () => page.locator(".tool .inspect").nth(2).click(),
    audit: () => panel.button("Audit trail").click(),
    fork: () => panel.choose("Session actions", "Fork or hand off…"),
    delete: () => panel.choose("Session actions", "Delete…"),
  };
  for (const [name, open] of Object.entries(dialogs)) {
    await open();
    await shoot(page, name);
    await page.keyboard.press("Escape");
  }

  const fields = {
    name: { type: "string", title: "Service name", description: "Lower case, no spaces" },
    region: { type: "string", title: "Region", enum: ["Europe", "America"] },
    tls: { type: "boolean", title: "Require TLS", default: true },
  };
  await panel.play([askForm("Where should this be deployed?", fields, ["name", "region"])]);
  await expect(panel.button("Submit")).toBeEnabled();
  await shoot(page, "form");

  const [profile] = await turnlog.call("ui/agents.profiles.list", {});
  const pages = {
    error: `s/${crashed}`,
    list: "sessions",
    search: "search?q=cart",
    import: "import",
    rules: "rules",
    agents: "agents",
    profile: `agents/${profile?.id}`,
  };
  for (const [name, route] of Object.entries(pages)) {
    await panel.open(`#/${route}`);
    await shoot(page, name);
  }
  await panel.button("Edit profile").click();
  await panel.button("Add variable").click();
  await shoot(page, "profile-form");
  await page.keyboard.press("Escape");

  await panel.openSession(busy);
  await shoot(page, "running");
  await turnlog.stop("SIGKILL");
  await panel.send("Is it done yet?");
  await shoot(page, "offline");
});
