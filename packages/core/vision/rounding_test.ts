import fc from "fast-check";
import { expect, test } from "vitest";
import { python, pythonTest } from "../../../tests/pipeline/python.ts";
import { roundHalfToEven, roundToFp16 } from "./rounding.ts";

test("roundHalfToEven sends halves to the even side", () => {
  expect([0.5, 1.5, 2.5, 2.51, -1.5, -2.5].map(roundHalfToEven)).toEqual([0, 2, 2, 3, -2, -2]);
});

test("roundToFp16 handles ties, subnormals and overflow", () => {
  const values = [2049, 2051, 2 ** -25, 3 * 2 ** -25, -1e-9, 65519, 65520, -Infinity, NaN];
  expect(values.map(roundToFp16)).toEqual([2048, 2052, 0, 2 ** -23, -0, 65504, Infinity, -Infinity, NaN]);
});

test("roundToFp16 moves a normal value by at most 2^-11 of itself, and only once", () => {
  fc.assert(
    fc.property(fc.double({ min: 2 ** -14, max: 65504, noNaN: true }), (value) => {
      const rounded = roundToFp16(value);
      return Math.abs(rounded - value) <= value * 2 ** -11 && roundToFp16(rounded) === rounded;
    }),
  );
});

pythonTest("roundToFp16 equals NumPy at, between and beside every half-precision number", async () => {
  // A float32 has 13 more fraction bits, so steps of 2^12 visit each number and each midpoint.
  const steps = Array.from({ length: 45 * 2 ** 11 }, (_, step) => (100 << 23) + (step << 12));
  const data = new Float32Array(Int32Array.from(steps.flatMap((bits) => [bits - 1, bits, bits + 1])).buffer);
  const expected = await python("fp16", { shape: [data.length], data });
  expect(data.filter((value, index) => roundToFp16(value) !== expected.data[index])).toHaveLength(0);
});
