import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const LIVE = "packages/e2e/suites/*_test.ts";

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: {
    setupFiles: ["tests/support/seed.ts"],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          // The default leaves a core idle, which on two cores doubles the time.
          maxWorkers: availableParallelism(),
          include: ["{packages,lib,scripts,tests}/**/*_test.ts"],
          exclude: [LIVE, "**/node_modules/**"],
        },
      },
      // These time a real server, so they run last and one at a time.
      {
        extends: true,
        test: {
          name: "live",
          include: [LIVE],
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          testTimeout: 1_800_000,
        },
      },
    ],
  },
});
