import { expect, test } from "vitest";
import { parseScores, shortfalls } from "./floors.ts";

const OUTPUT = `family 12 1.0%
traces: batch for batch 230/242, 95.0% (>= 99) SHORT
sweeps: throughput median 1.4% (<= 2); p90 none (<= 10) SHORT; worst group beyond noise -0.2% (<= 8); range holds 86.0% (>= 80)`;

test("a figure falls behind in the direction that its target gives", () => {
  const scores = parseScores(OUTPUT, "sweeps");
  expect(shortfalls(scores, { "throughput median": 1.4, "range holds": 80, "worst group beyond noise": 0 })).toEqual(
    [],
  );
  expect(shortfalls(scores, { "throughput median": 1.3, "range holds": 90 })).toEqual([
    "throughput median is 1.4%, and was 1.3%",
    "range holds is 86%, and was 90%",
  ]);
  expect(shortfalls(parseScores(OUTPUT, "traces"), { "batch for batch": 99.6 })).toHaveLength(1);
});

test("a figure that could not be worked out has fallen behind", () => {
  expect(shortfalls(parseScores(OUTPUT, "sweeps"), { p90: 8 })).toEqual(["p90 is missing, and was 8%"]);
  expect(shortfalls(parseScores("", "sweeps"), { p90: 8 })).toHaveLength(1);
});
