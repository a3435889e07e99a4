/** Turns what a simulation counted into the figures of a point. */
import type { Latency, Level } from "@tritonsim/core";
import type { Tally } from "../client/mod.ts";
import type { Endpoint } from "../server/mod.ts";
import { itemsPerRequest } from "./flows.ts";
import { type HeldByCalls, limitsOf } from "./limits.ts";
import type { ModelPrediction, Point, Usage } from "./prediction.ts";
import { rangesAround } from "./ranges.ts";
import type { Sampling } from "./sampling.ts";
import type { Simulation } from "./simulation.ts";

/** A limit counts as reached from this share of its ceiling. */
const REACHED = 0.9;

/** The share of a closed loop's time that its finished cycles must cover to stand for all of it. */
const STARVING = 0.97;

function share(part: number, whole: number): number {
  return whole > 0 ? Math.max(0, part / whole) : 0;
}

function latencyOf({ latency }: Tally, overloaded: boolean): Latency {
  const known = (ms: number) => (overloaded || latency.count === 0 ? Number.POSITIVE_INFINITY : ms);
  return {
    mean: known(latency.sum / latency.count),
    p50: known(latency.quantile(0.5)),
    p90: known(latency.quantile(0.9)),
    p95: known(latency.quantile(0.95)),
    p99: known(latency.quantile(0.99)),
  };
}

function modelFigures(simulation: Simulation, { spec, counters, busy }: Endpoint): ModelPrediction {
  const perRequest = (ms: number) => share(ms, counters.executedRequests);
  const answered = counters.requests + counters.failures;
  const { tally } = simulation.client;
  return {
    instances: spec.instances.length,
    utilization: share(simulation.meanUse(busy), spec.instances.length),
    requestsPerEntry: share(answered, tally.ended - tally.dropped),
    meanBatchSize: share(counters.items, counters.executions),
    queueMs: perRequest(counters.queueMs),
    inputMs: perRequest(counters.inputMs),
    inferMs: perRequest(counters.inferMs),
    outputMs: perRequest(counters.outputMs),
    computeMs: perRequest(counters.inputMs + counters.inferMs + counters.outputMs),
    gpuWaitMs: perRequest(counters.gpuWaitMs),
    callWaitMs: perRequest(counters.callWaitMs),
    serverMs: share(counters.serverMs, counters.requests),
    cacheHitRate: share(counters.cacheHits, answered),
    failedShare: share(counters.failures, answered),
    batches: counters.batches.flatMap((totals, batchSize) => {
      if (!totals) return [];
      const { executions, inputMs, inferMs, outputMs } = totals;
      return {
        batchSize,
        executions,
        inputMs: inputMs / executions,
        inferMs: inferMs / executions,
        outputMs: outputMs / executions,
      };
    }),
  };
}

function usageOf(simulation: Simulation): Usage {
  const { world, client, server, deployment } = simulation;
  const cores = simulation.meanUse(simulation.cores);
  const threads = [...client.threads].map(([{ count }, { usage }]) => simulation.meanUse(usage) / count);
  const resources = new Map<string, number>();
  for (const { index, name, capacity } of deployment.limiterPools ?? []) {
    resources.set(
      name,
      Math.max(resources.get(name) ?? 0, share(simulation.meanUse(server.limiter?.inUse[index]), capacity)),
    );
  }
  return {
    gpus: world.gpus.map((gpu) => simulation.meanUse(gpu)),
    cores,
    cpu: world.cores.pool && cores / world.cores.pool.capacity,
    linkGbps: share(8 * Math.max(client.tally.sentMb, client.tally.receivedMb), simulation.windowMs),
    link: client.uplink && Math.max(simulation.meanUse(client.uplink), simulation.meanUse(client.downlink)),
    client: threads.length > 0 ? Math.max(...threads) : undefined,
    resources: resources.size > 0 ? Object.fromEntries(resources) : undefined,
  };
}

/**
 * Counting answers in a window is off by up to a batch at each end. A closed loop's cycle times (by Little's law) and an
 * open loop's known rate give the same figure without that error.
 */
function throughputOf({ client, deployment, windowMs }: Simulation, level: Level, overloaded: boolean): number {
  const { items, cycleMs, ended, latency } = client.tally;
  if (level.kind === "arrivals" || overloaded) return share(1000 * items, windowMs);
  if (level.kind === "concurrency") {
    // A worker whose request starves completes no cycle, and Little's law would count it as one that keeps pace.
    const isStarving = cycleMs < STARVING * level.concurrency * windowMs;
    return isStarving ? share(1000 * items, windowMs) : share(1000 * items * level.concurrency, cycleMs);
  }
  return level.requestRate * (latency.count === ended ? itemsPerRequest(deployment) : share(items, ended));
}

/** The figures of a simulation's window. Its ranges hold the sampling error alone. */
export function summarize(simulation: Simulation, level: Level, sampling: Sampling): Point {
  const { client, server, deployment } = simulation;
  const { tally } = client;
  const { overloaded } = sampling;
  const throughput = throughputOf(simulation, level, overloaded);
  const latencyMs = latencyOf(tally, overloaded);
  const heldByCalls: HeldByCalls = ({ index }) => {
    const counters = server.endpoints[index]?.counters;
    return counters?.items ? counters.heldByCallsMs / counters.items : undefined;
  };
  const limits = limitsOf(deployment, heldByCalls, level.kind === "concurrency");
  // With no cost anywhere, only the load itself limits throughput.
  const [lowest = { kind: "client", ceiling: Number.POSITIVE_INFINITY }] = limits;
  const kinds = deployment.entries.flatMap(({ index, name, size, priority }) => {
    const own = client.kindTallies[index];
    if (!own) return [];
    return {
      model: name,
      batchSize: size,
      priority,
      throughput: throughput * share(own.items, tally.items),
      latencyMs: latencyOf(own, overloaded),
      droppedShare: share(own.rejected + own.dropped, own.ended),
    };
  });
  const { kind: _, ...load } = level;
  const both = (error: number) => ({ down: error, up: error });
  return {
    ...load,
    throughput,
    latencyMs,
    ...rangesAround({ throughput, latencyMs }, both(sampling.throughputError), () => both(sampling.latencyError)),
    overloaded,
    droppedShare: share(tally.rejected + tally.dropped, tally.ended),
    transportMs: share(tally.transportMs, tally.latency.count),
    clientMs: client.threads.size > 0 ? share(tally.clientMs, tally.latency.count) : 0,
    models: Object.fromEntries(
      server.endpoints.map((endpoint) => [endpoint.spec.name, modelFigures(simulation, endpoint)]),
    ),
    usage: usageOf(simulation),
    bottleneck: { ...lowest, reached: overloaded || throughput >= REACHED * lowest.ceiling },
    limits,
    doubts: [],
    kinds: kinds.length > 0 ? kinds : undefined,
    requestCount: tally.ended,
    simulatedSeconds: simulation.windowMs / 1000,
  };
}
