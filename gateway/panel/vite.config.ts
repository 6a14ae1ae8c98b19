import { defineConfig } from "vitest/config";

export default defineConfig({
  build: { target: "esnext", modulePreload: { polyfill: false }, assetsInlineLimit: 0, reportCompressedSize: false },
  worker: { format: "es" },
  test: { include: ["src/**/*.test.ts"] },
});
