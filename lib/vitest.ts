export * from "@tritonsim/e2e/vitest";
