import { expect, test } from "vitest";
import { accuracyOf, formatDetails } from "./accuracy.ts";

/** A layout that is predicted at 100/s, and whose calibration config first gave 100/s. */
function outcome(measured, { again = 100, slower = 1, faster = 1 } = {}) {
  const noise = { slower: { factor: slower }, faster: { factor: faster } };
  const at = (value) => ({ points: [{ throughput: { predicted: 100, measured: value }, noise }] });
  return accuracyOf([{ before: [{ throughput: 100 }], after: at(again), verifications: [at(measured)] }], 0.1).outcome;
}

test("a miss is inconclusive only where the measured noise is large enough, and leans its way", () => {
  expect(outcome(95, { slower: 3 })).toBe("holds");
  expect([outcome(80), outcome(125), outcome(80, { again: 103, slower: 1.03 })]).toEqual([
    "misses",
    "misses",
    "misses",
  ]);
  expect([outcome(80, { again: 85 }), outcome(80, { slower: 1.2 })]).toEqual(["inconclusive", "inconclusive"]);
  expect([outcome(125, { slower: 2 }), outcome(125, { faster: 1.2 })]).toEqual(["misses", "inconclusive"]);
});

test("the details show the CPU time of an item, from calibration on", () => {
  const host = { serverCores: 0.5, generatorCores: 0.1, outsideCores: 1, stolenCores: 0, probeMs: 0.25 };
  const models = [{ model: "m", predicted: { computeMs: 12 }, measured: { computeMs: 10 } }];
  const after = { name: "again", points: [{ load: "c", throughput: { predicted: 40, measured: 50 }, host, models }] };
  const details = formatDetails([{ before: [{ concurrency: 1, throughput: 25, host }], verifications: [], after }]);
  expect(details).toMatch(
    /\| calibration \| concurrency 1 .* 25.0 \| 20.0 \| 4.00 .*\n\| again .* 50.0 \| 10.0 .* 12.0 \/ 10.0 \|\n$/,
  );
});
