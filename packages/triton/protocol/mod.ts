export { decode, decodeInPlace, encode } from "./codec.ts";
export type { InferRequest, InferResult, ParameterValue, RegionSlice, SharedTensor } from "./inference.ts";
export { decodeResult, encodeRequest, parametersJson } from "./inference.ts";
export type { Method } from "./messages.ts";
export {
  bytesTensor,
  type NumericType,
  numericTensor,
  tensorElements,
  tensorValues,
  type WireTensor,
} from "./tensor.ts";
