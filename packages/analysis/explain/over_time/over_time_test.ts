import { expect, test } from "vitest";
import { chainConfig, modelConfig } from "../../calibrate/testdata/recording.ts";
import { monitoredRun, SECONDS, START } from "../../windows/testdata/monitored.ts";
import { explainOverTime, explainPeak } from "./mod.ts";

const batching = modelConfig({ batcher: "dynamic_batching {}" });
const CONFIGS = { pipeline: chainConfig(["a", "b"]), a: batching, b: batching };
/** With full batches, b answers 8 requests in 40 ms: 200 a second. */
const COSTS = { models: { a: { infer: "2+1n" }, b: { infer: "24+2n" } } };

function timelineOf(loads, profile) {
  const run = monitoredRun(CONFIGS, COSTS, loads);
  return explainOverTime(run, run.monitoring, profile);
}

test("a model that is always busy has room while its batches can grow", () => {
  const { overTime, peakLoad } = timelineOf([20, 60, 125, 40], COSTS);
  expect(overTime).toMatchObject({
    episodes: [],
    peak: { startSeconds: START + 2 * SECONDS, limit: { kind: "instances", model: "b" } },
  });
  expect(overTime.room).toBeCloseTo(200 / overTime.peak.requestRate - 1, 2);
  expect(peakLoad).toMatchObject({
    model: "pipeline",
    distribution: "poisson",
    requestRate: expect.closeTo(125, -1.3),
  });
  expect(explainPeak(timelineOf([20, 60, 125, 40]), {}).bottleneck.kind).toBe("client");
});

test.each([[COSTS], [undefined]])(
  "the times at which requests piled up are found, with a profile or without",
  (profile) => {
    const flood = { concurrency: 100 };
    const { episodes } = timelineOf([20, flood, flood, 60, 30, 0, 0, 20, flood, 20], profile).overTime;
    expect(
      episodes.map(({ fromSeconds, toSeconds, limit }) => [fromSeconds - START, toSeconds - START, limit.model]),
    ).toEqual([
      [15, 45, "b"],
      [120, 135, "b"],
    ]);
  },
);

test("a server that was always nearly idle gets that answer", () => {
  expect(timelineOf([1, 0, 2], COSTS).overTime.idleShare).toBeCloseTo(0.05, 1);
  expect(timelineOf([1, 0, 20], COSTS).overTime.idleShare).toBeUndefined();
});

test("models that take turns on a GPU have the room of the first to fill its batches", () => {
  const onGpu = modelConfig({ batcher: "dynamic_batching {}", kind: "KIND_GPU" });
  const costs = { models: { a: { infer: 10 }, b: { infer: 10 }, c: { infer: 10 } } };
  const clients = Object.entries({ a: 100, b: 25, c: 25 }).map(([model, requestRate]) => ({ model, requestRate }));
  const run = monitoredRun({ a: onGpu, b: onGpu, c: onGpu }, costs, [{ clients }]);
  // Full batches all round would allow 5.3 times the load. But a gets about one turn in three: 8 items in 30 ms.
  expect(1 + explainOverTime(run, run.monitoring, costs).overTime.room).toBeCloseTo(2.9, 0);
});
