export * from "@tritonsim/core/files";
