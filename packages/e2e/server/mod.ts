export { freePorts } from "./binary.ts";
export { HOW_TO_NAME_A_SERVER, sourceFromEnvironment } from "./environment.ts";
export { type StartOptions, startTriton, type TritonServer } from "./start.ts";
export type { BinarySource, ContainerSource, ServerSource, UrlSource } from "./types.ts";
