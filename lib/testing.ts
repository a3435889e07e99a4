export * from "@tritonsim/core/testing";
