export * from "@tritonsim/e2e/testing";
