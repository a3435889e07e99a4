import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: {
    include: ["{packages,lib,scripts,tests}/**/*_test.ts"],
    setupFiles: ["tests/support/seed.ts"],
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
