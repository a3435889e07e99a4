/** Finds the stage that requests wait for, and the diagnoses in which its own instances are the limit. */
import { highest } from "@tritonsim/core";
import type { Stage } from "../explanation.ts";
import { isFull, type Situation, type StageFacts } from "../situation/mod.ts";
import * as T from "../thresholds.ts";
import { type Certainty, type LimitRule, measuredCeiling, sweepEvidence, when } from "./diagnosis.ts";

/** The queue that is not the configured delay, for each request to the entry model. */
function backlogMs({ stage, delayMs = 0 }: StageFacts): number {
  return stage.requestsPerEntry * Math.max(0, stage.queueMs - delayMs);
}

/** Without the instance count, only a queue shows that no idle instance stood by. */
export function isSaturated(stage: Stage): boolean {
  return isFull(stage) && (stage.instancesKnown || stage.queueMs > T.QUEUED * stage.computeMs);
}

/** A callee that is busy with small batches is not full: its callers are too few to fill them. */
export function holdsCallerBack(callee: Stage): boolean {
  return isSaturated(callee) && (callee.fullBatchCeiling ?? 0) < T.BATCH_ROOM * callee.ceiling;
}

/** The longest queue alone can mislead: it may be a delay. */
function queuedStage({ stages, point, flat, overloaded, timed }: Situation): StageFacts | undefined {
  // A batcher that keeps up with a rate is busy all the time, with batches as small as that allows.
  if (point.requestRate !== undefined && !overloaded) {
    const full = stages.filter(({ stage, batches }) => isSaturated(stage) && !batches);
    return highest(full, ({ stage }) => stage.utilization);
  }
  const stalled = (one: StageFacts) => {
    const noDelay = flat || overloaded || (one.delayMs !== undefined && timed) || one.stage.busy >= T.BUSY;
    return noDelay && point.concurrency !== 1 && backlogMs(one) > one.stage.requestsPerEntry * one.stage.computeMs;
  };
  const busyAndFlat = ({ stage }: StageFacts) => flat && isFull(stage);
  const held = stages.filter((one) => isSaturated(one.stage) || stalled(one) || busyAndFlat(one));
  // A caller whose callee is full holds the queue, but only because it waits.
  const callers = new Set(held.filter(({ stage }) => holdsCallerBack(stage)).map(({ stage }) => stage.calledBy));
  const causes = held.filter(({ stage }) => {
    const starved =
      !holdsCallerBack(stage) && held.some((one) => one.stage.waitingMs > 0 && one.stage.model === stage.calledBy);
    return !starved && (stage.waitingMs === 0 || !callers.has(stage.model));
  });
  // Utilisation only settles a tie.
  return highest(causes, (one) => backlogMs(one) + 1e-3 * one.stage.utilization);
}

/** The stage that holds the others back, if any does. Counters with no queue give the one that would first. */
export function limitingStage(situation: Situation): StageFacts | undefined {
  const { stages, timed } = situation;
  return queuedStage(situation) ?? (timed ? undefined : highest(stages, ({ stage }) => -stage.ceiling));
}

function hasSpareTime({ stage }: StageFacts): boolean {
  return !isFull(stage) && (stage.meanBatchSize !== undefined || stage.busy < T.FULL);
}

function resourcesOf({ config }: StageFacts): string[] {
  const groups = config?.config.instance_group ?? [];
  return groups.flatMap((group) => group.rate_limiter?.resources.map(({ name }) => name) ?? []);
}

/** Requests queue at idle instances that need a resource of the rate limiter. */
export const rateLimiterLimit: LimitRule = (situation, at) => {
  const resource = at && resourcesOf(at)[0];
  if (!at || resource === undefined || !hasSpareTime(at) || situation.run.settings.rateLimit === false)
    return undefined;
  const stages = situation.stages.filter((one) => resourcesOf(one).includes(resource)).map(({ stage }) => stage);
  return {
    finding: { kind: "rate-limiter", resource },
    limit: { kind: "instances", model: at.stage.model, ceiling: measuredCeiling(situation) },
    at,
    evidence: [{ kind: "idle-with-queue", at }, { kind: "resource-held", stages }, ...sweepEvidence(situation)],
    certainty: "certain",
  };
};

/** Requests queue at a stage whose instances are idle much of the time. */
export const heldBackLimit: LimitRule = (situation, at) => {
  if (!at || !hasSpareTime(at)) return undefined;
  return {
    finding: { kind: "held-back", stage: at.stage },
    limit: { kind: "instances", model: at.stage.model, ceiling: measuredCeiling(situation) },
    at,
    evidence: [{ kind: "idle-with-queue", at }, { kind: "uncounted-time" }, ...sweepEvidence(situation)],
    certainty: at.config ? "certain" : "needs-configs",
  };
};

function certaintyOfInstances({ timed, flat }: Situation, at: StageFacts): Certainty {
  const { instancesKnown, computeMs } = at.stage;
  if (timed) return at.batches && !instancesKnown && !flat ? "needs-sweep" : "certain";
  if (!instancesKnown) return "needs-configs";
  return backlogMs(at) > computeMs ? "certain" : "needs-sweep";
}

/** A stage's instances are all busy. */
export const instancesLimit: LimitRule = (situation, at) => {
  if (!at) return undefined;
  const { timed, flat } = situation;
  const { stage } = at;
  if (stage.meanBatchSize === undefined) {
    return {
      finding: { kind: "uncounted-instances", stage },
      limit: { kind: "instances", model: stage.model, ceiling: measuredCeiling(situation) },
      at,
      evidence: [{ kind: "items-in-progress", at }, { kind: "queue", at }, ...sweepEvidence(situation)],
      certainty: stage.busy > T.WINDOW_SKEW ? "needs-configs" : "certain",
    };
  }
  // Where more load has stopped helping, whatever keeps the batches small is part of the limit.
  const fuller = flat ? undefined : stage.fullBatchCeiling;
  const queued = stage.queueMs > T.QUEUED * stage.computeMs;
  return {
    finding: { kind: timed || stage.instancesKnown ? "instances" : "each-instance", stage },
    limit: { kind: "instances", model: stage.model, ceiling: fuller ?? stage.ceiling },
    at,
    evidence: [
      { kind: "stage-ceiling", at },
      ...when(fuller, { kind: "full-batches", at }),
      timed ? { kind: "utilization", at, queued } : { kind: "lowest-ceiling", at },
      ...sweepEvidence(situation),
    ],
    certainty: certaintyOfInstances(situation, at),
  };
};

/** The server is full, or requests wait inside the entry model, but no figures show where. */
export const unseenLimit: LimitRule = (situation) => {
  const { run, entry, stages, flat, overloaded, hiddenMs, latencyMs = 0, point, batchSize } = situation;
  const waitingInside = hiddenMs > T.DOMINANT * latencyMs && ((point.throughput / batchSize) * hiddenMs) / 1000 > 1;
  const perRequest = (level = point) => level.throughput / (level.concurrency ?? Number.NaN);
  const crowded = stages.length === 0 && perRequest(point) < perRequest(run.points[0]) / T.CROWDED;
  if (!flat && !overloaded && !waitingInside && !crowded) return undefined;
  return {
    finding: { kind: "unseen" },
    limit: { kind: "instances", model: entry, ceiling: measuredCeiling(situation) },
    evidence: [...when(waitingInside, { kind: "time-inside" }), ...sweepEvidence(situation)],
    certainty: "needs-statistics",
  };
};
