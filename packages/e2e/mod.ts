/**
 * Everything that touches a live Triton: a gRPC client, three ways to get a server, `measure` and `verify`.
 *
 * @module
 */
export * from "./client/mod.ts";
export * from "./measure/mod.ts";
export * from "./server/mod.ts";
export * from "./verify/mod.ts";
