/** How long a simulation runs: past its warm-up, then until its sampling error is small or its queues prove to grow. */
import { InputError, type Scenario } from "@tritonsim/core";
import type { Level } from "../client/level.ts";
import { LOAD_DEFAULTS } from "../client/sources.ts";
import type { Deployment } from "../deployment/deployment.ts";
import { modelFlows } from "./flows.ts";
import type { Simulation } from "./simulation.ts";

/** A run is cut into this many stretches, whose means give its sampling error (the method of batch means). */
const STRETCHES = 16;
/** The requests in the shortest run. */
const FIRST_REQUESTS = 2048;
/** The standard error to reach: of throughput in a closed loop, of mean latency in an open one. */
const TARGET_ERROR = { closed: 0.004, open: 0.01 };
/** A run is not doubled past this many events, which keeps the slowest prediction well under a second. */
const MAX_EVENTS = 3_000_000;
/** The most requests to models that one request of the client's may cause. */
export const MAX_FAN_OUT = 100_000;
/** The most requests to models in one run, which is a wait of some minutes. */
export const MAX_MODEL_REQUESTS = 1_000_000_000;

/** How hard to try. */
export interface Effort {
  /** Scales the run's least and greatest length, and the square of its precision. */
  effort: number;
  /** Whether the load is known to be above a ceiling, with nothing that sheds it. */
  isAboveCeiling: boolean;
}

/** What a run found out about itself. */
export interface Sampling {
  overloaded: boolean;
  /** Relative standard errors. */
  throughputError: number;
  latencyError: number;
}

interface Stretch {
  items: number;
  cycleMs: number;
  answered: number;
  latencyMs: number;
  leastInFlight: number;
}

type Repeating = Exclude<Level, { kind: "arrivals" }>;

/** The requests to models that one request of the client's causes. It refuses more than the limit. */
export function fanOut(deployment: Deployment): number {
  const requests = [...modelFlows(deployment).values()].reduce((sum, flow) => sum + flow.requests, 0);
  if (requests <= MAX_FAN_OUT) return Math.max(1, requests);
  const reason = `Cannot simulate a request that causes ${Math.round(requests)} others: the limit is ${MAX_FAN_OUT}`;
  throw new InputError(reason, "Lower the rate or the rows of the calls");
}

/** Refuses a run of so many requests of the client's that it would not end in reasonable time. */
export function checkLength(requests: number, each: number): void {
  if (requests * each <= MAX_MODEL_REQUESTS) return;
  const reason = `Cannot simulate ${requests} requests that cause ${Math.round(each)} each: the limit is ${MAX_MODEL_REQUESTS} in all`;
  throw new InputError(reason, "Lower the load or --requests, or the rate or the rows of the calls");
}

/** The requests in one turn of the load: after that many, it has shown all that it does. */
function turnOf({ models }: Deployment, scenario: Scenario, level: Repeating): number {
  const length = models.some((spec) => spec.sequences) ? (scenario.sequenceLength ?? LOAD_DEFAULTS.sequenceLength) : 1;
  if (level.kind === "concurrency") return level.concurrency * Math.min(length, 50);
  const longestMs = models.reduce((sum, { batcher, sequences, instances, maxBatch }) => {
    const delayMs = (batcher ?? sequences)?.delayMs ?? 0;
    const filled = Math.min(maxBatch, Math.ceil((level.requestRate * delayMs) / 1000) + 8);
    return (
      sum + Math.min(delayMs, (1000 * maxBatch) / level.requestRate) + (instances[0]?.phases.infer.meanMs(filled) ?? 0)
    );
  }, 0);
  const burst = scenario.distribution === "bursty" ? (scenario.burstSize ?? LOAD_DEFAULTS.burstSize) : 1;
  const together = level.kind === "cameras" ? level.cameras : burst;
  return together * Math.ceil(Math.min(10_000, (level.requestRate * longestMs) / 1000 + 1) / together);
}

function runStretch(simulation: Simulation, requests: number): Stretch | undefined {
  const { client } = simulation;
  const { items, cycleMs, latency } = client.tally;
  const { count, sum } = latency;
  client.leastInFlight = client.inFlight;
  if (!simulation.advance(requests)) return undefined;
  return {
    items: client.tally.items - items,
    cycleMs: client.tally.cycleMs - cycleMs,
    answered: latency.count - count,
    latencyMs: latency.sum - sum,
    leastInFlight: client.leastInFlight,
  };
}

function mergedInPairs(stretches: Stretch[]): Stretch[] {
  return stretches.flatMap((b, index) => {
    const a = index % 2 === 1 ? stretches[index - 1] : undefined;
    if (!a) return [];
    return {
      items: a.items + b.items,
      cycleMs: a.cycleMs + b.cycleMs,
      answered: a.answered + b.answered,
      latencyMs: a.latencyMs + b.latencyMs,
      leastInFlight: Math.min(a.leastInFlight, b.leastInFlight),
    };
  });
}

/** The relative standard error of a ratio of two sums. */
function ratioError(stretches: Stretch[], top: keyof Stretch, bottom: keyof Stretch): number {
  const total = (key: keyof Stretch) => stretches.reduce((sum, stretch) => sum + stretch[key], 0);
  const ratio = total(top) / total(bottom);
  const squares = stretches.reduce((sum, stretch) => sum + (stretch[top] - ratio * stretch[bottom]) ** 2, 0);
  return Math.sqrt((squares * stretches.length) / (stretches.length - 1)) / total(top) || 0;
}

/** How fast the backlog grows, as a share of the requests sent, if its low points rise from quarter to quarter. */
function growth(stretches: Stretch[], requestsPerStretch: number): number {
  const quarter = STRETCHES / 4;
  const [a = 0, b = 0, c = 0, d = 0] = [0, 1, 2, 3].map((index) =>
    Math.min(...stretches.slice(index * quarter, (index + 1) * quarter).map(({ leastInFlight }) => leastInFlight)),
  );
  return a < b && b < c && c < d && d - a > 16 ? (d - a) / (3 * quarter * requestsPerStretch) : 0;
}

/** Runs a simulation whose load has started through its warm-up and its measurement window. */
export function sample(
  simulation: Simulation,
  scenario: Scenario,
  level: Repeating,
  { effort, isAboveCeiling }: Effort,
): Sampling {
  const { deployment, world } = simulation;
  const isClosed = level.kind === "concurrency";
  const turn = turnOf(deployment, scenario, level);
  const each = fanOut(deployment);
  const least = Math.min(FIRST_REQUESTS, MAX_EVENTS / 16 / each) * effort;
  const { requests } = scenario;
  checkLength(Math.max(requests ?? 0, (STRETCHES / 2) * turn), each);
  const step = level.kind === "cameras" ? level.cameras : 1;
  let size = step * Math.ceil(Math.max(least / STRETCHES, turn / 2) / step);
  const flooded = { overloaded: true, throughputError: 0, latencyError: 0 };
  if (!simulation.advance(Math.max(3 * turn, Math.ceil((requests ?? least) / 10)))) return flooded;
  simulation.openWindow();
  let stretches: Stretch[] = [];
  for (;;) {
    while (stretches.length < STRETCHES) {
      if (requests !== undefined) size = Math.floor((requests + stretches.length) / STRETCHES);
      const stretch = runStretch(simulation, size);
      if (!stretch) return flooded;
      stretches.push(stretch);
    }
    if (isClosed && world.engine.now === 0) {
      throw new InputError(
        "Cannot simulate a closed loop in which nothing takes any time",
        "Give a model a cost above 0",
      );
    }
    const throughputError = ratioError(stretches, "items", "cycleMs");
    const latencyError = ratioError(stretches, "latencyMs", "answered");
    const rise = isClosed ? 0 : growth(stretches, size);
    const isPrecise = isClosed
      ? throughputError * Math.sqrt(effort) <= TARGET_ERROR.closed
      : latencyError * Math.sqrt(effort) <= TARGET_ERROR.open && rise === 0;
    // Chance alone moves a stable backlog by about the root of the requests sent.
    const noise = 1 / Math.sqrt(STRETCHES * size);
    const isLast = requests !== undefined || 2 * world.engine.events > MAX_EVENTS * effort;
    const overloaded = isAboveCeiling || rise > (isLast ? noise : 6 * noise);
    if (overloaded || isPrecise || isLast)
      return { overloaded, throughputError: isClosed ? throughputError : 0, latencyError };
    stretches = mergedInPairs(stretches);
    size *= 2;
  }
}
