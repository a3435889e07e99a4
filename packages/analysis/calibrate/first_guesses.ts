/** The figures of the runs that show each overhead best. They are where a fit starts. */
import { clamp, findModel, median, type Protocol, sumOf, tensorBytes } from "@tritonsim/core";
import type { Evidence, TrustedPoint } from "./evidence.ts";

/** Percentiles, the steadiest first, and how many standard deviations above the median they lie. */
const TAILS = [
  ["p90", 1.28],
  ["p95", 1.645],
  ["p99", 2.33],
] as const;

/** A longer queue with one request in flight is a batcher's delay, and not a thread that wakes. */
const LONGEST_WAKE_MS = 0.5;

/** What the runs of one protocol show. */
export interface TransportGuess {
  protocol: Protocol | undefined;
  /** Latency outside the server's core. */
  outsideMs: number | undefined;
  turnaroundMs: number | undefined;
}

/** Each is absent where no run shows it. */
export interface FirstGuesses {
  /** The largest request with its reply. It is infinite for a client pipeline, whose tensors are not known. */
  requestMb: number;
  /** For each protocol that was measured. The first is the profile's own. */
  transports: [TransportGuess, ...TransportGuess[]];
  dispatchMs: number | undefined;
  /** Of execution times. */
  spread: number | undefined;
  /** Whether a client timed any point. */
  hasClientTimes: boolean;
}

/** The lightest point of each run, where overheads are not hidden by queues. */
function lightest(evidence: readonly Evidence[]): TrustedPoint[] {
  return evidence.flatMap(({ points }) => points.filter(({ isInferred }) => !isInferred).slice(0, 1));
}

function requestMb({ repository, scenario, pipelines }: Evidence): number {
  if (scenario.sharedMemory) return 0;
  if (pipelines) return Number.POSITIVE_INFINITY;
  const { input, output } = findModel(repository, scenario.model).config;
  const bytes =
    sumOf([...input, ...output], (tensor) => tensorBytes(tensor) ?? 0) +
    (Array.isArray(scenario.shape) ? scenario.shape.reduce((a, b) => a * b, 1) : 0);
  return (scenario.batchSize * bytes) / 1e6;
}

/** The spread of execution times that the lightest points' tails suggest. Contention only adds to it, so the least counts. */
function likelySpread(evidence: readonly Evidence[]): number | undefined {
  const spreads = evidence.flatMap(({ points: [point], scenario }) => {
    const figure = TAILS.find(([name]) => point?.latencyMs[name]);
    if (!point || !figure) return [];
    const { p50, mean } = point.latencyMs;
    const middleMs = p50 ?? mean ?? (1000 * (point.concurrency ?? Number.NaN) * scenario.batchSize) / point.throughput;
    return Math.log((point.latencyMs[figure[0]] ?? 0) / middleMs) / figure[1] || [];
  });
  return spreads.length > 0 ? clamp(Math.min(...spreads), 0.01, 1) : undefined;
}

function transportGuess(protocol: Protocol | undefined, evidence: readonly Evidence[]): TransportGuess {
  const points = lightest(evidence);
  // By Little's law, a closed loop's workers spend what latency leaves of their time between reply and request.
  const gaps = evidence.flatMap(({ points: [point], scenario }) =>
    point?.concurrency && point.latencyMs.mean && !point.isInferred
      ? (1000 * point.concurrency * scenario.batchSize) / point.throughput - point.latencyMs.mean
      : [],
  );
  return {
    protocol,
    outsideMs: median(
      points.map(({ latencyMs, entry }) => (latencyMs.mean ?? Number.NaN) - (entry?.serverMs ?? Number.NaN)),
    ),
    turnaroundMs: median(gaps),
  };
}

/** What the runs show of the overheads. */
export function firstGuesses(evidence: readonly Evidence[]): FirstGuesses {
  const points = lightest(evidence);
  const idleQueues = points
    .filter(({ concurrency }) => concurrency === 1)
    .flatMap(({ entry, models }) => (models.size > 0 ? [...models.values()] : [entry]));
  const [first, ...others] = new Set(evidence.flatMap(({ scenario }) => scenario.protocol ?? []));
  const over = (protocol: Protocol | undefined) =>
    transportGuess(
      protocol,
      evidence.filter(({ scenario }) => (scenario.protocol ?? first) === protocol),
    );
  return {
    requestMb: Math.max(...evidence.map(requestMb)),
    transports: [over(first), ...others.map(over)],
    dispatchMs: median(
      idleQueues.map((figures) => figures?.queueMs || undefined).filter((ms = 0) => ms < LONGEST_WAKE_MS),
    ),
    spread: likelySpread(evidence),
    hasClientTimes: points.length > 0,
  };
}
