import fc from "fast-check";
import { expect, test } from "vitest";
import { parseArrivals } from "./arrivals.ts";
import { assertScenario } from "./file.ts";

function warningsOf(text) {
  const warnings = [];
  parseArrivals(text, "a.csv", (warning) => warnings.push(warning));
  return warnings;
}

test.each([
  ["batch", "batch_size"],
  ["bach_size", "batch_size"],
  ["model_name", "model"],
  ["timeout_us", "timeout_ms"],
  ["camera", undefined],
])("a column named %s is taken for a slip from %s", (name, meant) => {
  const expected = `a.csv:1: the column "${name}" is not read. Did you mean "${meant}"?`;
  expect(warningsOf(`arrival_ms,${name}\n0,4\n`)).toEqual(meant ? [expected] : []);
});

test.each([
  [["1712345678901", "1.71235E+12"], true],
  [["1712350000000", "1712350000000"], true],
  [["1712345678901", "1712350000000"], false],
  [["1.712345678901e+12", "1e3", "2.50e+01"], false],
])("the times %j seem rounded: %s", (times, isRounded) => {
  expect(warningsOf(["arrival_ms", ...times].join("\n"))).toEqual(
    isRounded ? [expect.stringContaining("rounded")] : [],
  );
});

test("every row of a long file comes out, in order, whether or not its cells are quoted", () => {
  const names = fc.array(fc.constantFrom("a", '"b"', '"c,\nd"'), { minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(names, fc.integer({ min: 1, max: 12_000 }), (models, length) => {
      const rows = Array.from({ length }, (_, n) => [n, models[n % models.length]]);
      const arrivals = parseArrivals(`arrival_ms,model\n${rows.join("\n")}`);
      expect(arrivals).toEqual(rows.map(([arrivalMs, model]) => ({ arrivalMs, model: model.replaceAll('"', "") })));
    }),
    { numRuns: 20 },
  );
});

test("far down a long file, a fault has its line, and one cell settles the decimal mark of all", () => {
  const rows = "1.500\t1\n".repeat(9000);
  expect(() => parseArrivals(`arrival_ms\tpriority\n${rows}x\t1\n`)).toThrow("arrivals.csv:9002:");
  expect(parseArrivals(`arrival_ms\tpriority\n${rows}1.500,5\t1\n`)[0].arrivalMs).toBe(1500);
});

test("a bad arrival far down a scenario's list is named by its place", () => {
  const arrivals = Array.from({ length: 2500 }, (_, n) => ({ arrivalMs: n === 2499 ? -1 : n }));
  expect(() => assertScenario({ arrivals })).toThrow('"arrivals.2499.arrivalMs"');
});
