import fc from "fast-check";
import { expect, test } from "vitest";
import { mutated } from "../config/testdata/arbitraries.ts";
import { curveFunction, meanRows, parseLine } from "./curve.ts";

test.each([
  ["12+1.5n", 12, 1.5],
  [" 1.5 * N + 12 ", 12, 1.5],
  ["n", 0, 1],
  ["1e+2", 100, 0],
  ["3600000", 3_600_000, 0],
])("parseLine reads %j", (text, base, perItem) => {
  expect(parseLine(text)).toEqual({ base, perItem });
});

test.each(["", "+", "12-n", "1,5n", "1 5", "2n^2", "12ms", "3600001", "1e999"])("parseLine refuses %j", (text) => {
  expect(parseLine(text)).toBeUndefined();
});

test("parseLine reads 100 characters, and no more", () => {
  expect([100, 101].map((length) => parseLine("7".padEnd(length))?.base)).toEqual([7, undefined]);
});

test("a damaged line gives nothing, or a cost from 0 to an hour", () => {
  const lines = mutated(fc.constantFrom("12+1.5n", "1e-3 * n + .5"), [..."+-*.en 09", "e999"]);
  fc.assert(
    fc.property(lines, (text) => {
      const { base = 0, perItem = 0 } = parseLine(text) ?? {};
      return base >= 0 && perItem >= 0 && base + perItem <= 3_600_000;
    }),
    { numRuns: 2000 },
  );
});

test("a table is interpolated, goes on along its end segments, and may have steps", () => {
  const at = (table, steps?) => [1, 2, 3, 4, 8].map(curveFunction(table, steps));
  expect(at({ 2: 10, 4: 14 })).toEqual([8, 10, 12, 14, 22]);
  expect(at({ 2: 10, 4: 14 }, true)).toEqual([10, 10, 14, 14, 22]);
  expect(at({ 2: 10, 4: 50 })).toEqual([5, 10, 30, 50, 130]);
  expect(at({ 2: 10, 4: 8 })).toEqual([10, 10, 9, 8, 8]);
});

test("a table of one size assumes that larger batches gain nothing", () => {
  expect([1, 2, 8].map(curveFunction({ 2: 10 }))).toEqual([10, 10, 40]);
});

test("meanRows weighs a table's counts", () => {
  expect([2.5, { poisson: 6 }, { weights: { 0: 3, 8: 1 } }].map(meanRows)).toEqual([2.5, 6, 2]);
});
