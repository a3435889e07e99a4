import { expect, test } from "vitest";
import { flipWarnings, violationsOf } from "../mod.ts";
import { model, near, point, predict } from "../testdata/models.ts";
import { effectiveCosts } from "./resolve.ts";

const NET = { net: model("dynamic_batching {}", { max: 8 }) };
const COSTS = { models: { net: { infer: "12+1.5n" } } };
const violations = (scenario, costs = COSTS, configs = NET) =>
  violationsOf(predict(configs, costs, scenario), scenario);

test("no SLO is met above a ceiling, however short the run", () => {
  const slo = { p99Ms: 200, minThroughput: 300 };
  expect(violations({ requestRate: 334, requests: 2000, slo })).toEqual(["With 334 requests/s, it is overloaded"]);
  expect(violations({ requestRate: 333, requests: 2000, slo })).toEqual([]);
});

test("no SLO is met by a run that is too short to tell", () => {
  const scenario = { requestRate: 200, distribution: "poisson" };
  expect(violations({ ...scenario, requests: 100, slo: { p99Ms: 500 } })).toEqual([
    expect.stringContaining("p99 needs 300 answers"),
  ]);
  const { latencyMs } = point(NET, COSTS, { ...scenario, requests: 1000 });
  expect(violations({ ...scenario, requests: 1000, slo: { p99Ms: 1.001 * latencyMs.p99 } })).toEqual([
    expect.stringContaining("too short to tell"),
  ]);
});

test("no SLO is met by models that do not fit in memory", () => {
  const costs = { host: { gpuMemoryMb: 1000 }, models: { net: { infer: 1, instanceMemoryMb: 900 } } };
  const configs = { net: model("", { group: "kind: KIND_GPU" }) };
  expect(violations({ slo: { p99Ms: 500 } }, costs, configs)).toEqual([expect.stringContaining("do not fit")]);
});

test("a percentile's bound is above the truth about 19 times in 20", () => {
  // In an M/M/1 queue at 70%, latency is exponential with a mean of 1/0.3 service times.
  const costs = { models: { net: { infer: { ms: 1, distribution: "exponential" } } } };
  const scenario = { requestRate: 700, distribution: "poisson", requests: 30_000 };
  const bounds = Array.from(
    { length: 100 },
    (_, seed) => point({ net: model() }, costs, { ...scenario, seed }).bound.latencyMs.p99,
  );
  const truth = Math.log(100) / 0.3;
  expect(bounds.filter((ms) => ms < truth).length).toBeLessThanOrEqual(12);
  expect(bounds.toSorted((a, b) => a - b)[50]).toBeLessThan(1.2 * truth);
}, 120_000);

test("thousands of cameras that drop frames are measured in their steady state", () => {
  const { latencyMs, throughput } = point(NET, COSTS, { cameras: 4000, fps: 10, lateFrames: "drop" });
  // By Little's law, with every camera always waiting.
  expect([throughput, latencyMs.mean]).toEqual([near(333, 0.02), near(12_000, 0.01)]);
}, 60_000);

test("a limit on drops says when nothing can be dropped", () => {
  const warnings = (lateFrames) =>
    predict(NET, COSTS, { cameras: 2, fps: 10, lateFrames, slo: { maxDropped: 0.01 } }).warnings;
  expect([warnings("queue"), warnings("drop")]).toEqual([[expect.stringContaining("nothing is ever dropped")], []]);
});

test("a verdict is tried under production's traffic only where nobody described the traffic", () => {
  const flips = (traffic) => JSON.stringify(traffic);
  expect(flipWarnings({ cameras: 2, fps: 5 }, flips)).toEqual([
    expect.stringMatching(/staggered cameras, and flips for drifting.*"drifting"/),
  ]);
  expect(flipWarnings({ requestRate: 5, distribution: "constant" }, flips)).toEqual([]);
});

test("an exact cost says when it takes a model off a shared GPU", () => {
  const onGpu = model("", { backend: "onnxruntime", group: "kind: KIND_GPU" });
  const warnings = (mix) =>
    predict({ a: onGpu, b: onGpu }, { models: { b: { infer: 1 } } }, { costs: { a: 1 }, mix }).warnings;
  expect(warnings([{ model: "a" }, { model: "b" }])).toEqual([expect.stringContaining('takes "a" off the shared GPU')]);
  expect(warnings([{ model: "a" }])).toEqual([]);
});

test("a change of a call leaves the rest of it, and a busy scene has rows in every frame", () => {
  const [reid, other] = [
    { model: "reid", rate: 0.6, rows: 4, rowMs: 1 },
    { model: "other", rate: 3, rows: 2 },
  ];
  const calls = (scenario) =>
    effectiveCosts({ models: { post: { calls: [reid, other] } } }, scenario).models.post.calls;
  expect(calls({ callChanges: { post: [{ model: "reid", rows: 9 }] } })).toEqual([{ ...reid, rows: 9 }, other]);
  expect(calls({ peakRows: { reid: 40, other: 40 } })).toEqual([
    { ...reid, rate: 1, rows: 40 },
    { ...other, rate: 20 },
  ]);
});
