/**
 * Turns schema tables into descriptors for `@bufbuild/protobuf`, so that no `.proto` file or generator is needed. It
 * has its own entry point because only a gRPC client should pay for loading that library.
 *
 * @module
 */
export { createSchemaRegistry } from "./registry.ts";
