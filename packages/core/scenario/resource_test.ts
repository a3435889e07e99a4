import fc from "fast-check";
import { expect, test } from "vitest";
import { mutated } from "../config/testdata/arbitraries.ts";
import { parseResourcePool } from "./resource.ts";

test.each([
  ["memory:4", { name: "memory", count: 4 }],
  ["r:999999999:999", { name: "r", count: 999_999_999, device: 999 }],
  ["r:1000000000", undefined],
  ["r:1:1000", undefined],
])("parseResourcePool of %j is %j", (text, pool) => {
  expect(parseResourcePool(text)).toEqual(pool);
});

test("a damaged pool gives nothing, or the parts that are written in it", () => {
  fc.assert(
    fc.property(mutated(fc.constantFrom("memory:4", "bus:12:0"), [...":-. \n0e"]), (text) => {
      const [name, ...numbers] = text.split(":");
      const [count, device, extra] = numbers.map(Number);
      expect([undefined, { name, count, device, extra }]).toContainEqual(parseResourcePool(text));
    }),
    { numRuns: 1000 },
  );
});
