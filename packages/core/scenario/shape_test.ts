import fc from "fast-check";
import { expect, test } from "vitest";
import { mutated } from "../config/testdata/arbitraries.ts";
import { parseShape } from "./shape.ts";

test.each([
  ["640x480x3", [640, 480, 3]],
  ["[3, 8]", [3, 8]],
  ["varying", "varying"],
  ["999999999", [999_999_999]],
  ["1000000000", undefined],
  ["3x-1", undefined],
])("parseShape of %j is %j", (text, shape) => {
  expect(parseShape(text)).toEqual(shape);
});

test("a damaged shape gives nothing, or the numbers that are written in it", () => {
  fc.assert(
    fc.property(mutated(fc.constantFrom("640x480x3", "(3, 224 × 224)"), [..."x*,[]() -.e0"]), (text) => {
      expect([undefined, text.match(/\d+/g)?.map(Number)]).toContainEqual(parseShape(text));
    }),
    { numRuns: 1000 },
  );
});
