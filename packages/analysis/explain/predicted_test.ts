import { parseRepository, parseRuns } from "@tritonsim/core";
import { simulate } from "@tritonsim/simulator";
import { expect, test } from "vitest";
import { printout, statistics } from "../../core/measurements/testdata/samples.ts";
import { disagreements, explain, explainPrediction, measuredSetup, saturatingConcurrency, timeSpent } from "./mod.ts";

const python = (count) => `backend: "python" instance_group { count: ${count} kind: KIND_CPU }`;
const repository = parseRepository([
  { name: "callee", text: python(1) },
  {
    name: "caller",
    text: python(1),
    python: [{ file: "model.py", text: 'InferenceRequest(model_name="callee").exec()' }],
  },
]);
const scenario = { costs: { caller: 6, callee: 4 }, calls: { caller: [{ model: "callee" }] } };

function predict(load) {
  const [point] = simulate(repository, {}, { ...scenario, ...load }).points;
  return { point, explanation: explainPrediction(repository, {}, { ...scenario, ...load }, point) };
}

test("a prediction is explained by the simulator's own limits, and its time adds up", () => {
  const { point, explanation } = predict({ concurrency: 4 });
  const near = (value, digits) => expect.closeTo(value, digits);
  expect(explanation.bottleneck).toMatchObject({ kind: "instances", model: "caller", ceiling: near(100, 0) });
  expect(explanation.nextLimit).toMatchObject({ model: "callee", ceiling: near(250, 0) });
  // Each request waits for the three before it, then takes 6 ms of its own and 4 ms in the callee.
  expect(timeSpent(point, explanation)).toMatchObject([
    { model: "caller", queueMs: near(30, 1), workMs: near(6, 1), callWaitMs: near(4, 1) },
    { model: "callee", calledBy: "caller", workMs: near(4, 1) },
  ]);
});

test("below capacity, the load is the limit and the lowest ceiling is the next", () => {
  expect(predict({ requestRate: 20 }).explanation).toMatchObject({
    bottleneck: { kind: "client" },
    nextLimit: { model: "caller" },
  });
});

test("a callee that gets several rows in a call is as busy as the simulator found it", () => {
  const caller = repository.models.get("caller").source;
  const rows = parseRepository([
    { name: "callee", text: `${python(1)} max_batch_size: 8 dynamic_batching {}` },
    caller,
  ]);
  const load = { ...scenario, calls: { caller: [{ model: "callee", rows: 6 }] }, concurrency: 4 };
  const { stages } = explainPrediction(rows, {}, load, simulate(rows, {}, load).points[0]);
  // Of every 10 ms, the callee works for 4.
  expect(stages[1]).toMatchObject({ rows: expect.closeTo(6, 1), utilization: expect.closeTo(0.4, 2) });
});

test("frames that cameras drop below the ceiling are named, and not blamed on a load generator", () => {
  // A frame takes 50 ms and the next comes after 40, so every other one is dropped.
  const slow = parseRepository({ net: python(4) });
  const load = { costs: { net: 50 }, cameras: 1, fps: 25, lateFrames: "drop" };
  expect(explainPrediction(slow, {}, load, simulate(slow, {}, load).points[0])).toMatchObject({
    summary: "No ceiling is reached at 12.5/s, but 50.0% of the requests are refused or dropped.",
    findings: [],
    willNotHelp: [],
  });
});

test("with no load given, one is found that reaches the bottleneck", () => {
  expect(saturatingConcurrency(parseRepository({ net: python(7) }), {}, { costs: { net: 10 } })).toBe(8);
});

test("the load of bare counters is the one that Little's law gives at the ceiling", () => {
  const text = statistics({ caller: { batches: { 1: [100, 10] }, queueMs: 50 } });
  expect(measuredSetup(parseRuns([{ path: "s", text }], { repository })).scenario).toMatchObject({
    model: "caller",
    concurrency: 6,
  });
});

test("a measurement far from the profile's prediction is reported, and one near it is not", () => {
  const rulesAt = (throughput, queue) => {
    const text = printout([{ concurrency: 4, throughput, latency: queue + 10500, server: { queue, infer: 10000 } }]);
    const measured = explain(parseRuns([{ path: "p", text }], { repository }));
    return disagreements(measured, predict({ concurrency: 4 }).point).map(({ rule }) => rule);
  };
  expect(rulesAt(98, 30300)).toEqual([]);
  expect(rulesAt(40, 89500)).toEqual(["suspect-calibration", "unexplained-time"]);
});

test("the models of two clients do not call each other", () => {
  const two = parseRepository({ a: python(1), b: python(1) });
  const clients = [
    { model: "a", concurrency: 3 },
    { model: "b", requestRate: 20 },
  ];
  const load = { costs: { a: 8, b: 5 }, clients };
  const { stages, findings } = explainPrediction(two, {}, load, simulate(two, {}, load).points[0]);
  expect(stages.map(({ calledBy }) => calledBy)).toEqual([undefined, undefined]);
  expect(findings).toMatchObject([{ rule: "stage-saturated", model: "a" }]);
});
