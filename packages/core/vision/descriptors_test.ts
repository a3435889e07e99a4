import fc from "fast-check";
import { expect, test } from "vitest";
import { cosineSimilarity, l2Normalise } from "./descriptors.ts";

test("l2Normalise keeps the direction and gives unit length, or less below epsilon, across all of float32", () => {
  fc.assert(
    fc.property(fc.float32Array({ noNaN: true, noDefaultInfinity: true }), (vector) => {
      const [length, unit] = [Math.hypot(...vector), l2Normalise(vector)];
      expect(Math.hypot(...unit)).toBeCloseTo(Math.min(length / 1e-12, 1), 6);
      expect(cosineSimilarity(unit, vector)).toBeCloseTo(1, 6);
    }),
    { numRuns: 500 },
  );
});

test("l2Normalise takes another epsilon", () => {
  expect(l2Normalise(Float32Array.of(3, 4), 10)).toEqual(Float32Array.of(0.3, 0.4));
});

test("cosineSimilarity is defined for zero vectors, and refuses unequal lengths", () => {
  expect(cosineSimilarity([1, 0], [-3, 4])).toBe(-0.6);
  expect([cosineSimilarity([0], [0]), cosineSimilarity([0], [1])]).toEqual([1, 0]);
  expect(() => cosineSimilarity([1], [1, 2])).toThrow("1 and 2 values");
});
