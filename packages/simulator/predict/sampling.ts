/** How long a simulation runs: past its warm-up, then until its sampling error is small or its queues prove to grow. */

import type { RepeatingLevel } from "@tritonsim/core";
import { InputError, LOAD_DEFAULTS, type Scenario } from "@tritonsim/core";
import type { Deployment } from "../deployment/mod.ts";
import { checkLength, fanOut } from "./run_size.ts";
import type { Simulation } from "./simulation.ts";
import { growth, mergedInPairs, ratioError, runStretch, STRETCHES, type Stretch } from "./stretches.ts";

/** The requests in the shortest run. */
const FIRST_REQUESTS = 2048;
/** The standard error to reach: of throughput in a closed loop, of mean latency in an open one. */
const TARGET_ERROR = { closed: 0.004, open: 0.01 };
/** A run is not doubled past this many events, which keeps the slowest prediction well under a second. */
const MAX_EVENTS = 3_000_000;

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

/** The requests in one turn of the load: after that many, it has shown all that it does. */
function turnOf({ models }: Deployment, scenario: Scenario, level: RepeatingLevel): number {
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

/** Runs a simulation whose load has started through its warm-up and its measurement window. */
export function sample(
  simulation: Simulation,
  scenario: Scenario,
  level: RepeatingLevel,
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
