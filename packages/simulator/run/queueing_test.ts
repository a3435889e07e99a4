// The simulator against closed forms from queueing theory.
import { expect, test } from "vitest";
import { chain, costOf, model, near, point } from "../testdata/models.ts";

const exponential = (ms) => ({ ms, distribution: "exponential" });
const poisson = (requestRate, rest = {}) => ({ requestRate, distribution: "poisson", requests: 200_000, ...rest });

test("M/M/1: the time in the system is exponential, with a mean of S / (1 - load)", () => {
  const meanMs = 10 / (1 - 0.6);
  expect(point(model(), costOf({ infer: exponential(10) }), poisson(60))).toMatchObject({
    latencyMs: {
      mean: near(meanMs, 0.03),
      p50: near(meanMs * Math.log(2), 0.03),
      p90: near(meanMs * Math.log(10), 0.03),
      p99: near(meanMs * Math.log(100), 0.06),
    },
    models: { m: { utilization: near(0.6, 0.01), queueMs: near(meanMs - 10, 0.04) } },
  });
});

test.each([
  ["M/D/1", 0],
  ["M/G/1", 0.7],
])("%s: the wait is Pollaczek and Khinchine's", (_, spread) => {
  const { models } = point(model(), costOf({ infer: { ms: 10, spread } }), poisson(70));
  expect(models.m.queueMs).toEqual(near((10 * 0.7 * (1 + spread ** 2)) / (2 * (1 - 0.7)), 0.04));
});

test("M/M/c: the wait is Erlang's", () => {
  const [servers, offered] = [4, 2.8];
  let blocking = 1;
  for (let count = 1; count <= servers; count++) blocking = (offered * blocking) / (count + offered * blocking);
  const waiting = (servers * blocking) / (servers - offered * (1 - blocking));
  const { models } = point(model("", { count: servers }), costOf({ infer: exponential(10) }), poisson(280));
  expect(models.m.queueMs).toEqual(near((waiting * 10) / (servers - offered), 0.06));
});

test.each([0.8, 1.5])("M/M/1/K at load %d: the share that is refused, and the time of the rest", (load) => {
  const weights = [0, 1, 2, 3, 4].map((present) => load ** present);
  const chances = weights.map((weight) => weight / weights.reduce((a, b) => a + b));
  const served = 100 * load * (1 - chances[4]);
  const config = model("dynamic_batching { default_queue_policy { max_queue_size: 3 } }", { max: 1 });
  expect(point(config, costOf({ infer: exponential(10) }), poisson(100 * load))).toMatchObject({
    overloaded: false,
    droppedShare: near(chances[4], 0.03),
    throughput: near(served, 0.01),
    latencyMs: { mean: near((1000 * chances.reduce((sum, chance, n) => sum + n * chance, 0)) / served, 0.02) },
  });
});

test.each([
  ["one core", "kind: KIND_CPU", { cores: 1 }, 10],
  ["one core", "kind: KIND_CPU", { cores: 1 }, exponential(10)],
  ["an interleaved GPU", "kind: KIND_GPU", { gpuSharing: "interleaved" }, { ms: 10, spread: 1 }],
])("processor sharing on %s: the mean is S / (1 - load), whatever the distribution", (_, group, host, infer) => {
  const costs = costOf({ infer, deviceShare: 1 }, { host });
  expect(point(model("", { count: 100, group }), costs, poisson(60)).latencyMs.mean).toEqual(near(25, 0.03));
});

test("priorities without pre-emption: the waits are Cobham's", () => {
  const config = model("dynamic_batching { priority_levels: 2 default_priority_level: 2 }", { max: 1 });
  const mix = [
    { priority: 1, weight: 3 },
    { priority: 2, weight: 4 },
  ];
  const residualMs = (0.7 * 10) / 2;
  expect(point(config, costOf({ infer: 10 }), poisson(70, { mix })).kinds).toMatchObject([
    { throughput: near(30, 0.02), latencyMs: { mean: near(10 + residualMs / (1 - 0.3), 0.02) } },
    { throughput: near(40, 0.02), latencyMs: { mean: near(10 + residualMs / ((1 - 0.3) * (1 - 0.7)), 0.03) } },
  ]);
});

test.each([1, 3, 9])("a closed loop of %d through three stations: mean value analysis", (concurrency) => {
  const [demands, thinkMs] = [[4, 10, 7], 15];
  let [queues, perMs, responseMs] = [[0, 0, 0], 0, 0];
  for (let present = 1; present <= concurrency; present++) {
    const times = demands.map((ms, index) => ms * (1 + queues[index]));
    responseMs = times.reduce((a, b) => a + b);
    perMs = present / (thinkMs + responseMs);
    queues = times.map((ms) => perMs * ms);
  }
  const models = Object.fromEntries(demands.map((ms, index) => ["abc"[index], { infer: exponential(ms) }]));
  const configs = { a: model(), b: model(), c: model(), e: chain("a", "b", "c") };
  const costs = { models, overheads: { turnaroundMs: thinkMs } };
  expect(point(configs, costs, { concurrency, requests: 60_000 })).toMatchObject({
    throughput: near(1000 * perMs, 0.015),
    latencyMs: { mean: near(responseMs, 0.02) },
  });
});

test("Poisson bursts of k on one fixed server: a burst waits as in M/D/1, and a request for those before it", () => {
  const scenario = poisson(50, { distribution: "bursty", burstSize: 5, requests: 400_000 });
  const burstWaitMs = (50 * 0.5) / (2 * (1 - 0.5));
  expect(point(model(), costOf({ infer: 10 }), scenario).models.m.queueMs).toEqual(near(burstWaitMs + 20, 0.03));
});
