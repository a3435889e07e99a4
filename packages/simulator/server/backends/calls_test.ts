// Every expected value is worked out by hand.
import { expect, test } from "vitest";
import { chain, model, near, play, point } from "../../testdata/models.ts";

const BATCHING = model("dynamic_batching {}");
const DELAYED = model("dynamic_batching { max_queue_delay_microseconds: 15000 }");

function costs(call, caller = {}) {
  return { models: { m: { infer: 0, calls: [{ model: "callee", ...call }], ...caller }, callee: { infer: "8+2n" } } };
}

test("a blocking call holds its caller's instance", () => {
  // 6 ms of its own and 10 ms of waiting: one instance gives 1000 / 16, though neither model works that long.
  const held = point({ m: model(), callee: model() }, costs({}, { infer: 6 }), { model: "m", concurrency: 8 });
  expect(held).toMatchObject({
    throughput: near(62.5),
    bottleneck: { kind: "instances", model: "m", ceiling: near(62.5), reached: true },
    models: {
      m: { utilization: near(1), inferMs: near(16), callWaitMs: near(10) },
      callee: { utilization: near(10 / 16, 0.005) },
    },
  });
  // A second caller keeps the callee busy, which then gives 1000 / 10.
  const two = point({ m: model("", { count: 2 }), callee: model() }, costs({}, { infer: 6 }), {
    model: "m",
    concurrency: 8,
  });
  expect(two).toMatchObject({ throughput: near(100), bottleneck: { model: "callee" } });
});

test("a caller loops over its batch: each call pays the callee's whole delay, and all answers wait for the last", () => {
  const { batches, ends } = play({ m: BATCHING, callee: DELAYED }, costs({}), [0, 2, 4], { model: "m" });
  expect([batches.callee, ends]).toEqual(["15:a 40:b 65:c", "25 75 75"]);
});

test("overlapped calls share the callee's batch", () => {
  const { batches, ends } = play({ m: BATCHING, callee: DELAYED }, costs({ overlapped: true }), [0, 2, 4], {
    model: "m",
  });
  expect([batches.callee, ends]).toEqual(["15:a 40:bc", "25 52 52"]);
});

test("a caller's own work comes before and after its calls, with more for each call and row", () => {
  const profile = costs({ rows: 3, callMs: 1, rowMs: 2 }, { infer: 20, beforeCalls: 0.25 });
  const { batches, ends } = play({ m: model(), callee: model() }, profile, [0], { model: "m" });
  expect([batches.callee, ends]).toEqual(["12:a", "41"]);
});

test("rows beyond the callee's maximum go in further calls, and no rows in none", () => {
  const configs = { m: model(), callee: model() };
  const { executions, ends } = play(configs, costs({ rows: 19 }), [0], { model: "m" });
  expect([executions.slice(1).map(({ batchSize }) => batchSize), ends]).toEqual([[8, 8, 3], "62"]);
  expect(play(configs, costs({ rows: 0 }, { infer: 4 }), [0], { model: "m" }).batches).toEqual({ m: "0:a" });
});

test("conditional calls and varying rows keep their means", () => {
  const callee = (call) =>
    point({ m: model(), callee: model("", { max: 64 }) }, costs(call, { infer: 1 }), { model: "m", requests: 40_000 })
      .models.callee;
  expect(callee({ rate: 0.3 })).toMatchObject({ requestsPerEntry: near(0.3, 0.03), meanBatchSize: 1 });
  expect(callee({ rows: { weights: { 0: 2, 2: 1, 6: 1 } } })).toMatchObject({
    requestsPerEntry: near(0.5, 0.02),
    meanBatchSize: near(4, 0.02),
  });
  const any = 1 - Math.exp(-1.5);
  expect(callee({ rows: { poisson: 1.5 } })).toMatchObject({
    requestsPerEntry: near(any, 0.02),
    meanBatchSize: near(1.5 / any, 0.02),
  });
});

test("calls nest, through ensembles too", () => {
  const configs = { m: model(), e: chain("inner", "callee"), inner: model(), callee: model() };
  const { models } = costs({ model: "e" }, { infer: 2 });
  const inner = { infer: 4, calls: [{ model: "callee" }] };
  expect(play(configs, { models: { ...models, inner } }, [0], { model: "m" })).toMatchObject({
    batches: { inner: "1:a", callee: "3:a 15:a" },
    ends: "26",
  });
});

test("a refused call fails the request that made it", () => {
  const callee = model("dynamic_batching { default_queue_policy { max_queue_size: 1 } }");
  expect(play({ m: model("", { count: 3 }), callee }, costs({}), [0, 1, 2], { model: "m" }).ends).toBe(
    "10 20 refused@2",
  );
});
