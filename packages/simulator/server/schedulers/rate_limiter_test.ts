// Every timeline is worked out by hand. An execution takes 30 ms.
import { expect, test } from "vitest";
import { model, near, play, point, predict, refusal } from "../../testdata/models.ts";

const limited = (limiter, count = 1) => model("", { count, group: `kind: KIND_CPU rate_limiter { ${limiter} }` });
const needs = (count, rest = "") => `resources { name: "bus" count: ${count} ${rest} }`;
const COSTS = { models: { x: { infer: 30 }, y: { infer: 30 }, z: { infer: 30 } } };
const ON = { rateLimit: true };
const to = (names) => [...names].map((model, index) => [index, { model }]);

test("a pool is as large as the largest claim on it, unless it is given a size", () => {
  const configs = { x: limited(needs(2)), y: limited(needs(1)) };
  expect(play(configs, COSTS, to("xy"), ON).ends).toBe("30 60");
  expect(play(configs, COSTS, to("xy"), { ...ON, rateLimitResources: ["bus:3"] }).ends).toBe("30 31");
});

test("a server without the limiter ignores the claims, and says so", () => {
  const configs = { x: limited(needs(1), 2) };
  expect(play(configs, COSTS, [0, 1]).ends).toBe("30 31");
  expect(predict(configs, COSTS, {}).warnings).toEqual([expect.stringMatching(/rate_limiter of "x" is ignored/)]);
});

test("an instance that needs nothing waits behind one that cannot get its resource", () => {
  const configs = { x: limited(needs(1)), y: limited(needs(1)), z: limited("priority: 5") };
  expect(play(configs, COSTS, to("xyz"), ON).batches).toEqual({ x: "0:a", y: "30:b", z: "60:c" });
});

test("each GPU has its own pool, unless the resource is global", () => {
  const ends = (rest) => {
    const x = model("", { group: `kind: KIND_GPU rate_limiter { ${needs(1, rest)} }` });
    return play({ x }, COSTS, [0, 1], { ...ON, host: { gpus: 2 } }).ends;
  };
  expect([ends(""), ends("global: true")]).toEqual(["30 31", "30 60"]);
});

test("under contention, priority 3 gets a third of the turns of priority 1", () => {
  const configs = { x: limited(needs(1)), y: limited(`${needs(1)} priority: 3`) };
  const arrivals = Array.from({ length: 600 }, (_, index) => [0, { model: index % 2 ? "x" : "y" }]);
  const first = play(configs, COSTS, arrivals, ON).executions.slice(0, 300);
  expect(first.filter(({ model }) => model === "y").length).toEqual(near(75, 0.03));
});

test("the limiter lifts the bound on batches that are built ahead, even with no resource", () => {
  const configs = { x: model("dynamic_batching { preferred_batch_size: [2, 4] }") };
  const arrivals = [0, 1, 2, 3, 4, 5, 6];
  expect(play(configs, COSTS, arrivals).batches.x).toBe("0:a 30:bc 60:defg");
  expect(play(configs, COSTS, arrivals, ON).batches.x).toBe("0:a 30:bc 60:de 90:fg");
});

test("a used-up resource is named as the bottleneck", () => {
  expect(point({ x: limited(needs(1), 4) }, COSTS, { ...ON, concurrency: 8 })).toMatchObject({
    throughput: near(1000 / 30),
    bottleneck: { resource: "bus", ceiling: near(1000 / 30), reached: true },
    usage: { resources: { bus: near(1) } },
  });
});

test("a given pool that is too small is refused, as by Triton", () => {
  const message = refusal(() => point({ x: limited(needs(2)) }, COSTS, { ...ON, rateLimitResources: ["bus:1"] }));
  expect(message).toMatch(/needs 2 of the resource "bus".*\nGive --rate-limit-resource bus:2/);
});

test.each([
  { concurrency: 2 },
  { requestRate: 5 },
  { cameras: 2, fps: 5, lateFrames: "drop" },
  { arrivals: [{ arrivalMs: 0 }] },
])("a caller that holds what its callee needs ends in a message: %j", (load) => {
  const scenario = { ...ON, ...load, model: "x", calls: { x: [{ model: "y" }] } };
  const message = refusal(() => point({ x: limited(needs(1)), y: limited(needs(1)) }, COSTS, scenario));
  expect(message).toMatch(/^Triton would deadlock: "x"/);
});
