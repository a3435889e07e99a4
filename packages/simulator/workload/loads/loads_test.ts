// Every expected value is worked out by hand.
import { expect, test } from "vitest";
import { costOf, model, near, point, predict } from "../../testdata/models.ts";

const TEN = costOf({ infer: 10 });

test("a closed loop keeps its requests in flight, and throughput counts items", () => {
  const { points } = predict(model("", { count: 2 }), TEN, { concurrency: [1, 2, 6], batchSize: 4 });
  expect(points.map(({ concurrency, throughput, latencyMs }) => [concurrency, throughput, latencyMs.p99])).toEqual([
    [1, near(400), near(10)],
    [2, near(800), near(10)],
    [6, near(800), near(30)],
  ]);
});

test("a closed loop's turnaround is no part of latency, and takes a core only if the client is on the host", () => {
  const run = (clientOnHost) =>
    point(
      model("", { count: 4 }),
      { ...TEN, overheads: { turnaroundMs: 10 } },
      {
        concurrency: 2,
        host: { cores: 1, clientOnHost },
      },
    );
  expect(point(model(), { ...TEN, overheads: { turnaroundMs: 15 } }, {})).toMatchObject({
    throughput: near(40),
    latencyMs: { mean: near(10) },
  });
  expect(run(false).bottleneck).toMatchObject({ kind: "cpu", ceiling: near(100) });
  expect(run(true)).toMatchObject({ throughput: near(50), bottleneck: { kind: "cpu", ceiling: near(50) } });
});

test("a closed loop's throughput is not overstated when some of its requests starve", () => {
  const policy = "default_queue_policy { default_timeout_microseconds: 15000 timeout_action: DELAY }";
  const config = model(`dynamic_batching { ${policy} }`, { max: 1 });
  expect(point(config, TEN, { concurrency: 8 }).throughput).toEqual(near(100, 0.01));
});

test("a closed loop that is refused goes on at the server's pace", () => {
  const config = model("dynamic_batching { default_queue_policy { max_queue_size: 2 } }", { max: 1 });
  const { throughput, droppedShare } = point(config, TEN, { concurrency: 8 });
  expect([throughput, droppedShare > 0]).toEqual([near(100, 0.01), true]);
});

test("a constant rate below capacity never queues", () => {
  expect(point(model(), TEN, { requestRate: 90 })).toMatchObject({
    throughput: 90,
    latencyMs: { p99: near(10) },
    models: { m: { utilization: near(0.9, 0.005) } },
  });
});

test("cameras queue behind each other only if they fire together, and drifting ones sometimes do", () => {
  const latency = (cameraTiming) => point(model(), TEN, { cameras: 5, fps: 10, cameraTiming }).latencyMs;
  expect(latency("staggered")).toMatchObject({ mean: near(10), p99: near(10) });
  expect(latency("synchronized")).toMatchObject({ mean: near(30, 0.005), p99: near(50) });
  expect(latency("drifting").mean).toSatisfy((ms) => ms > 11 && ms < 20);
});

test("a camera that drops late frames is never overloaded", () => {
  // An answer takes 25 ms and a frame comes every 10, so one in three is sent. With two in flight the model never rests.
  const run = (rest) => point(model(), costOf({ infer: 25 }), { cameras: 1, fps: 100, ...rest });
  expect(run({}).overloaded).toBe(true);
  expect(run({ lateFrames: "drop" })).toMatchObject({
    overloaded: false,
    droppedShare: near(2 / 3, 0.005),
    throughput: near(100 / 3, 0.005),
    latencyMs: { p99: near(25) },
  });
  expect(run({ lateFrames: "drop", framesInFlight: 2 }).throughput).toEqual(near(40, 0.005));
});

test("scripted arrivals are reported in the order given, on their own clock", () => {
  const arrivals = [1.7e12 + 4, 1.7e12].map((arrivalMs) => ({ arrivalMs }));
  expect(point(model(), TEN, { arrivals }).requests).toMatchObject([
    { status: "ok", execution: 1, endMs: 1.7e12 + 20 },
    { status: "ok", execution: 0, endMs: 1.7e12 + 10 },
  ]);
});

test("a mix shares the load by weight among models and sizes", () => {
  const mix = [
    { model: "a", weight: 3 },
    { model: "b", batchSize: 5 },
  ];
  const costs = { models: { a: { infer: 2 }, b: { infer: "1n" } } };
  expect(point({ a: model(), b: model() }, costs, { mix, requestRate: 100, requests: 50_000 })).toMatchObject({
    throughput: near(200),
    kinds: [
      { model: "a", throughput: near(75, 0.03), latencyMs: { mean: near(2) } },
      { model: "b", throughput: near(125, 0.03), latencyMs: { mean: near(5) } },
    ],
  });
});

test("a client pipeline works between its calls, and a call in flight holds none of its threads", () => {
  const steps = [{ work: 6 }, { model: "m" }, { work: 4 }, { model: "m", rows: 2, rowMs: 1 }];
  const costs = { ...costOf({ infer: "5n" }), pipelines: { own: { threads: 1, steps } } };
  const [alone, busy] = predict(model("", { count: 8 }), costs, { model: "own", concurrency: [1, 12] }).points;
  expect(alone).toMatchObject({ latencyMs: { mean: near(27) }, clientMs: near(12) });
  expect(busy).toMatchObject({
    throughput: near(1000 / 12, 0.005),
    bottleneck: { kind: "client", model: "own", reached: true },
  });
});

test("cache hits take load off the instances", () => {
  const scenario = { concurrency: 8, cacheHitRate: 0.75, requests: 50_000 };
  expect(point(model("response_cache { enable: true }"), TEN, scenario)).toMatchObject({
    throughput: near(400, 0.02),
    bottleneck: { ceiling: near(400) },
    models: { m: { cacheHitRate: near(0.75, 0.01) } },
  });
});
