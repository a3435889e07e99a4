import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const LIVE = "packages/e2e/suites/*_test.ts";

/** Turbo runs each package's tests on their own, and skips those that a change cannot affect. */
const FOLDERS = new Map(readdirSync(`${import.meta.dirname}/packages`).map((name) => [name, `packages/${name}`]));
FOLDERS.set("root", "{lib,scripts,tests}");

export default defineConfig({
  resolve: { tsconfigPaths: true },
  test: {
    setupFiles: ["tests/support/seed.ts"],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // `.ci/run` adds these reports up.
    ...(process.env.TEST_REPORTS && {
      reporters: ["default", ["json", { outputFile: `${process.env.TEST_REPORTS}/${process.pid}.json` }]],
    }),
    projects: [
      ...[...FOLDERS].map(([name, folder]) => ({
        extends: true as const,
        test: {
          name,
          // The default leaves a core idle, which on two cores doubles the time.
          maxWorkers: availableParallelism(),
          include: [`${folder}/**/*_test.ts`],
          exclude: [LIVE, "**/node_modules/**"],
        },
      })),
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
