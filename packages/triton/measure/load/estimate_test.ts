import fc from "fast-check";
import { expect, test } from "vitest";
import { latencyOf, spreadOf, steadyPart, studentT, throughputOf } from "./estimate.ts";

const windowsOf = (counts) => counts.map((items) => ({ seconds: 1, items, latenciesMs: [] }));

test.each([
  [4, 2.776],
  [9, 2.262],
  [30, 2.042],
])("studentT(%i) is the tabled %d", (freedom, tabled) => {
  expect(Math.abs(studentT(freedom) / tabled - 1)).toBeLessThan(0.001);
});

test("throughputOf gives the textbook interval for windows of equal length", () => {
  // The standard deviation is sqrt(10), so the interval is 2.776 x sqrt(10 / 5) either way.
  const { value, range } = throughputOf(windowsOf([96, 98, 100, 102, 104]));
  expect(value).toBe(100);
  expect(range[0]).toBeCloseTo(96.07, 1);
  expect(range[1]).toBeCloseTo(103.93, 1);
});

test("throughputOf weighs a window by its length", () => {
  const windows = [...windowsOf([10, 10, 10, 10]), { seconds: 6, items: 0, latenciesMs: [] }];
  expect(throughputOf(windows).value).toBe(4);
});

test("the interval holds the true rate about 19 times in 20", () => {
  const bits = fc.sample(fc.noBias(fc.integer({ min: 0, max: 40 })), 2000 * 6 * 5);
  const count = () => bits.splice(-5).reduce((total, part) => total + part);
  const ranges = Array.from({ length: 2000 }, () => throughputOf(windowsOf(Array.from({ length: 6 }, count))).range);
  const held = ranges.filter(([low, high]) => low <= 100 && 100 <= high).length / ranges.length;
  expect(held).toBeGreaterThan(0.93);
  expect(held).toBeLessThan(0.97);
});

test("latencyOf picks percentiles without interpolation", () => {
  const latenciesMs = Array.from({ length: 101 }, (_, index) => 100 - index);
  const { latencyMs } = latencyOf([{ seconds: 1, items: 101, latenciesMs }]);
  expect(latencyMs).toEqual({ mean: 50, p50: 50, p90: 90, p95: 95, p99: 99 });
});

test("steadyPart drops a slow start, but never more than half", () => {
  const steady = (counts) =>
    steadyPart(windowsOf(counts), (part) => spreadOf(throughputOf(part))).map((window) => window.items);
  expect(steady([20, 60, 100, 101, 99, 100, 101, 99])).toEqual([100, 101, 99, 100, 101, 99]);
  expect(steady([10, 20, 30, 40, 50, 60, 70, 100, 100, 100, 100, 100])).toHaveLength(6);
});
