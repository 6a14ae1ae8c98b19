import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "e2e",
  // Only a test that fails waits this long, so the limits allow for a very busy machine.
  timeout: 180_000,
  expect: { timeout: 45_000 },
  forbidOnly: true,
  reporter: "list",
  use: {
    viewport: { width: 1100, height: 760 },
    actionTimeout: 45_000,
    locale: "en-US",
    timezoneId: "UTC",
    launchOptions: { executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: ["--disable-gpu"] },
  },
  workers: 2,
  projects: [
    { name: "e2e", testMatch: "*.spec.ts", fullyParallel: true },
    { name: "bench", testMatch: "bench.ts", timeout: 600_000 },
    { name: "screenshots", testMatch: "screenshots.ts", timeout: 600_000, use: { deviceScaleFactor: 2 } },
  ],
});
