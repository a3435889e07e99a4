export { type ModelOptions, TritonClient } from "./client.ts";
export type { CallOptions, ClientOptions, TlsOptions } from "./connection.ts";
export { causeOf, TritonError } from "./errors.ts";
export { frameRequest, Repeater } from "./repeater.ts";
export { createRegion, type SharedRegion } from "./shared_memory.ts";
export type { InferStream } from "./stream.ts";
