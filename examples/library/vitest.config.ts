import { defineConfig } from "vitest/config";

// Searching for counterexamples takes seconds, and files that time one server must take turns.
export default defineConfig({ test: { dir: "examples/library", testTimeout: 120_000, fileParallelism: false } });
