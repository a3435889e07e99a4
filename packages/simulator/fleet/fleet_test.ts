import { expect, test } from "vitest";
import { costOf, model, near, point } from "../testdata/models.ts";

const TEN_MS = costOf({ infer: 10 });
const poisson = (requestRate, rest) => ({ requestRate, distribution: "poisson", requests: 300_000, ...rest });

test.each([
  [4, 0.7],
  [16, 0.85],
])("%d replicas at load %d: random is M/D/1 each, and least requests lies between that and M/D/c", (replicas, load) => {
  const waitMs = (config, rest) => point(config, TEN_MS, poisson(100 * load * replicas, rest)).models.m.queueMs;
  const behind = (balancer) => waitMs(model(), { replicas, balancer });
  const apart = (10 * load) / (2 * (1 - load));
  expect(behind("random")).toEqual(near(apart, 0.04));
  // With equal times, dealing in turn is one shared queue: each request goes to the replica that is free first.
  const pooled = waitMs(model("", { count: replicas }));
  expect(behind("round-robin")).toEqual(near(pooled, 0.03));
  expect(behind("least-requests")).toBeGreaterThan(0.97 * pooled);
  expect(behind("least-requests")).toBeLessThan(apart / 2);
});

test("where times vary, least requests beats round robin, and one shared queue beats both", () => {
  const waitMs = (config, rest) =>
    point(config, costOf({ infer: { ms: 10, distribution: "exponential" } }), poisson(280, rest)).models.m.queueMs;
  const least = waitMs(model(), { replicas: 4, balancer: "least-requests" });
  expect(least).toBeGreaterThan(1.2 * waitMs(model("", { count: 4 })));
  expect(least).toBeLessThan(0.5 * waitMs(model(), { replicas: 4 }));
});

test("figures, ceilings and utilisation are the whole fleet's", () => {
  expect(point(model("", { count: 2 }), TEN_MS, { requestRate: 300, replicas: 3 })).toMatchObject({
    throughput: 300,
    models: { m: { instances: 6, utilization: near(0.5, 0.01), requestsPerEntry: near(1, 0.01) } },
    usage: { cores: near(3, 0.01) },
    bottleneck: { ceiling: near(600), reached: false },
  });
  expect(point(model(), TEN_MS, { requestRate: 310, replicas: 3 })).toMatchObject({
    overloaded: true,
    throughput: near(300, 0.02),
  });
});

test("replicas that no connection has reached stay idle", () => {
  const closed = point(model(), TEN_MS, { concurrency: 8, replicas: 4, balancer: "per-connection", connections: 2 });
  expect(closed).toMatchObject({
    throughput: near(200, 0.01),
    replicaShares: [near(0.5, 0.01), near(0.5, 0.01), 0, 0],
  });
  const open = { requestRate: 180, distribution: "poisson", replicas: 2, balancer: "per-connection" };
  expect(point(model(), TEN_MS, open).overloaded).toBe(false);
  expect(point(model(), TEN_MS, { ...open, connections: 3 })).toMatchObject({
    overloaded: true,
    replicaShares: [near(2 / 3, 0.03), near(1 / 3, 0.06)],
  });
});

test("a camera stays on its replica, and moves when that fails", () => {
  const cameras = { cameras: 7, fps: 10, replicas: 3, requests: 7000 };
  const shares = (rest) => point(model(), TEN_MS, { ...cameras, ...rest }).replicaShares.map((one) => 7 * one);
  expect(shares({ balancer: "least-requests" })).toEqual([near(3), near(2), near(2)]);
  expect(shares({ failedReplicas: 1 }).sort()).toEqual([near(3), near(4)]);
});

test("a failure loses the requests that the replica held, and its share of the ceiling", () => {
  const failed = point(model(), TEN_MS, { concurrency: 9, replicas: 3, failedReplicas: 1, balancer: "least-requests" });
  expect(failed.droppedShare * failed.requestCount).toEqual(near(3, 0.34));
  expect(failed.bottleneck).toMatchObject({ ceiling: near(200), reached: true });
  expect(() => point(model(), TEN_MS, { replicas: 2, failedReplicas: 2 })).toThrow("every replica");
});

test.each(["random", "round-robin", "least-requests"])("under %s, no sequence is torn between replicas", (balancer) => {
  const config = model("sequence_batching { oldest { max_candidate_sequences: 16 } }");
  const { droppedShare, replicaShares } = point(config, TEN_MS, { concurrency: 6, replicas: 3, balancer });
  expect(droppedShare).toBe(0);
  expect(Math.min(...replicaShares)).toBeGreaterThan(0.25);
});

test("scripted requests that ran on different replicas share no execution", () => {
  const arrivals = [0, 0, 0].map((arrivalMs) => ({ arrivalMs }));
  const { requests } = point(model(), TEN_MS, { arrivals, replicas: 2 });
  expect(requests.map(({ endMs }) => endMs)).toEqual([10, 10, 20]);
  expect(new Set(requests.map(({ execution }) => execution)).size).toBe(3);
});
