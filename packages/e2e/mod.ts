/**
 * Holds things against a real Triton: three ways to get a server, and `verify`.
 *
 * @module
 */
export * from "./server/mod.ts";
export * from "./verify/mod.ts";
