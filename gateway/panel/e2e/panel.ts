import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { type Step, Turnlog } from "./turnlog";

/** The panel in one tab, by what a user sees. */
export class Panel {
  constructor(
    readonly page: Page,
    readonly turnlog: Turnlog,
  ) {}

  get composer() {
    return this.page.getByRole("textbox", { name: "Message" });
  }
  get conversation() {
    return this.page.getByRole("region", { name: "Conversation" });
  }
  get prompts() {
    return this.page.getByRole("article", { name: "You" }).locator(".blocks");
  }
  get replies() {
    return this.page.getByRole("article", { name: "Agent" }).locator(".blocks");
  }
  get turnEnds() {
    return this.page.locator(".turn-status");
  }
  get card() {
    return this.page.getByRole("region", { name: /^(Permission request|Question)$/ });
  }
  get dialog() {
    return this.page.getByRole("dialog");
  }
  get list() {
    return this.page.locator(".session-row");
  }

  button(name: string | RegExp) {
    return this.page.getByRole("button", { name, exact: true });
  }

  link(name: string | RegExp) {
    return this.page.getByRole("link", { name, exact: true });
  }

  async open(route = "#/") {
    if (!this.page.url().startsWith(this.turnlog.link.origin)) {
      await this.page.goto(this.turnlog.address);
      await this.page.waitForURL(/#\/$/);
    }
    await this.page.goto(`${this.turnlog.link.origin}/${route}`);
  }

  async openSession(sessionId: string) {
    await this.open(`#/s/${sessionId}`);
    await expect(this.page.locator(`.session-row[href$="${sessionId}"][aria-current=page]`)).toBeAttached();
    await expect(this.page.locator(".blank, .entry").first()).toBeAttached();
  }

  async send(text: string) {
    await this.composer.fill(text);
    await this.composer.press("Enter");
  }

  /** Opens a new session, and sends the prompt that its agent answers with `steps`. */
  async play(steps: Step[], script?: Step) {
    const sessionId = await this.turnlog.session(steps, script);
    await this.openSession(sessionId);
    await this.send("Go");
    return sessionId;
  }

  async choose(menu: string, item: string) {
    await this.button(menu).click();
    await this.button(item).click();
  }

  /** Fails on any serious or critical violation, in either theme. */
  async expectAccessible() {
    for (const colorScheme of ["dark", "light"] as const) {
      await this.page.emulateMedia({ colorScheme });
      const axe = new AxeBuilder({ page: this.page }).setLegacyMode();
      const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(
        serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
      ).toEqual([]);
    }
  }
}

/** Collects uncaught errors, and anything that the content security policy had to stop. */
export function watchForFaults(page: Page) {
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
  return faults;
}

export const test = base.extend<{ turnlog: Turnlog; panel: Panel }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  turnlog: async ({}, use) => {
    const turnlog = new Turnlog();
    await turnlog.start();
    await use(turnlog);
    await turnlog.remove();
  },
  panel: async ({ page, turnlog }, use) => {
    const faults = watchForFaults(page);
    await use(new Panel(page, turnlog));
    expect(faults).toEqual([]);
  },
});

export { expect };

export const shortcut = (letter: string) => `${process.platform === "darwin" ? "Control+" : ""}Alt+${letter}`;
