export { type ModelOptions, TritonClient } from "./client.ts";
export type { CallOptions, ClientOptions, TlsOptions } from "./connection.ts";
export { TritonError } from "./errors.ts";
export type { InferRequest, InferResult, ParameterValue, RegionSlice, SharedTensor } from "./inference.ts";
export { createRegion, type SharedRegion } from "./shared_memory.ts";
export type { InferStream } from "./stream.ts";
export {
  bytesTensor,
  type NumericType,
  numericTensor,
  tensorElements,
  tensorValues,
  type WireTensor,
} from "./tensor.ts";
