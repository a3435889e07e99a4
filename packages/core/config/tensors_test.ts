import { expect, test } from "vitest";
import { tensorBytes } from "./tensors.ts";

test.each([
  ["TYPE_FP32", [3, 640, 640], 4_915_200],
  ["TYPE_BF16", [5], 10],
  ["TYPE_BOOL", [5], 5],
  ["TYPE_UINT8", [-1, 3], undefined],
  ["TYPE_STRING", [1], undefined],
])("tensorBytes of %s %j is %s", (data_type, dims, bytes) => {
  expect(tensorBytes({ data_type, dims })).toBe(bytes);
});
