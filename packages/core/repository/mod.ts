export { type Instance, placeInstances } from "./instances.ts";
export { placeOf } from "./locate.ts";
export type { Model } from "./model.ts";
export { findModel, parseRepository, type Repository, repositoryFromJson } from "./repository.ts";
export { applySettings } from "./settings.ts";
export type { ModelSource } from "./source.ts";
