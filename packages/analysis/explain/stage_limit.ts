/** Finds the stage that requests wait for, and the verdicts in which its own instances are the limit. */
import { formatPercent, highest, sumOf } from "@tritonsim/core";
import type { Stage } from "./explanation.ts";
import type { Situation } from "./situation.ts";
import { isFull, type StageFacts } from "./stages.ts";
import { measuredCeiling, sweepEvidence, type Verdict } from "./verdict.ts";
import { amount, counted, listOf, ms, nameOf, perSecond } from "./words.ts";

/** The queue that is not the configured delay, for each request to the entry model. */
function backlogMs({ stage, delayMs = 0 }: StageFacts): number {
  return stage.requestsPerEntry * Math.max(0, stage.queueMs - delayMs);
}

/** Without the instance count, only a queue shows that no idle instance stood by. */
export function isSaturated(stage: Stage): boolean {
  return isFull(stage) && (stage.instancesKnown || stage.queueMs > 0.2 * stage.computeMs);
}

/** A callee that is busy with small batches is not full: its callers are too few to fill them. */
export function holdsCallerBack(callee: Stage): boolean {
  return isSaturated(callee) && (callee.fullBatchCeiling ?? 0) < 1.15 * callee.ceiling;
}

/** The stage that holds the others back, if any does. The longest queue alone can mislead: it may be a delay. */
export function limitingStage(situation: Situation): StageFacts | undefined {
  const { stages, point, flat, overloaded, timed } = situation;
  // A batcher that keeps up with a rate is busy all the time, with batches as small as that allows.
  if (point.requestRate !== undefined && !overloaded) {
    const full = stages.filter(({ stage, batches }) => isSaturated(stage) && !batches);
    return highest(full, ({ stage }) => stage.utilization);
  }
  const stalled = (one: StageFacts) => {
    const noDelay = flat || overloaded || (one.delayMs !== undefined && timed) || one.stage.busy >= 0.7;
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
  return highest(causes, (one) => backlogMs(one) + 1e-3 * one.stage.utilization);
}

/** The sum that gives a stage's ceiling. */
function ceilingSum(stage: Stage, batchSize: number): string {
  const items = stage.meanBatchSize ?? stage.rows;
  const perItem = (stage.requestsPerEntry * stage.rows) / batchSize;
  const fanOut = Math.abs(perItem - 1) > 0.05 ? ` / ${amount(perItem)} for each item sent` : "";
  const own = (1000 * stage.instances * items) / stage.computeMs / (fanOut ? perItem : 1);
  const sum = `${counted(stage.instances, "instance")} x ${counted(items, "item")} / ${ms(stage.computeMs)}${fanOut}`;
  const near = Math.abs(own / stage.ceiling - 1) < 0.02;
  return `${nameOf(stage)}: ${sum} ${near ? "=" : "is about"} ${perSecond(stage.ceiling)}.`;
}

/** A stage's instances are all busy. */
export function instancesLimit(situation: Situation, at: StageFacts): Verdict {
  const { point, batchSize, timed, flat, latencyMs } = situation;
  const { stage } = at;
  const name = nameOf(stage);
  const share = latencyMs ? `, of ${ms(latencyMs)} in all` : "";
  const queue = `Requests queue there for ${ms(stage.queueMs)}${share}.`;
  if (stage.meanBatchSize === undefined) {
    const ceiling = measuredCeiling(situation);
    const held = `${perSecond(point.throughput)} x ${ms(stage.computeMs)} = ${counted(stage.busy * stage.rows, "item")}`;
    return {
      limit: { kind: "instances", model: stage.model, ceiling },
      at,
      summary: `The instances of ${name} cap throughput at about ${perSecond(ceiling)}.`,
      arithmetic: [`${name} works on ${held} at a time.`, queue, ...sweepEvidence(situation)],
      doubt: stage.busy > 1.1 ? "configs" : undefined,
    };
  }
  // Where more load has stopped helping, whatever keeps the batches small is part of the limit.
  const fuller = flat ? undefined : stage.fullBatchCeiling;
  const ceiling = fuller ?? stage.ceiling;
  const maxBatchSize = at.config?.config.max_batch_size;
  const busy = `${stage.instances === 1 ? "It is" : "They are"} busy ${formatPercent(stage.utilization)} of the time at ${perSecond(point.throughput)}.`;
  const queued = stage.queueMs > 0.2 * stage.computeMs;
  const instances =
    stage.instances === 1 ? `The one instance of ${name} caps` : `The ${stage.instances} instances of ${name} cap`;
  const who = timed || stage.instancesKnown ? instances : `Each instance of ${name} caps its share of`;
  const untimedDoubt = !stage.instancesKnown ? "configs" : backlogMs(at) > stage.computeMs ? undefined : "load";
  return {
    limit: { kind: "instances", model: stage.model, ceiling },
    at,
    summary: `${who} throughput at ${perSecond(ceiling)}.`,
    arithmetic: [
      ceilingSum(stage, batchSize),
      ...(fuller
        ? [`With more in flight its batches can grow to ${maxBatchSize}, which gives about ${perSecond(fuller)}.`]
        : []),
      timed ? `${busy}${queued ? ` ${queue}` : ""}` : `${queue} No other stage has a lower ceiling.`,
      ...sweepEvidence(situation),
    ],
    doubt: timed ? (at.batches && !stage.instancesKnown && !flat ? "load" : undefined) : untimedDoubt,
  };
}

/** Requests queue at a stage whose instances are idle much of the time. */
export function heldBackLimit(situation: Situation, at: StageFacts): Verdict {
  const resourcesOf = ({ config }: StageFacts) =>
    config?.config.instance_group.flatMap((group) => group.rate_limiter?.resources.map(({ name }) => name) ?? []) ?? [];
  const resource = situation.run.settings.rateLimit === false ? undefined : resourcesOf(at)[0];
  const sharers = situation.stages.filter((one) => resourcesOf(one).includes(resource ?? "")).map(({ stage }) => stage);
  const { stage } = at;
  const ceiling = measuredCeiling(situation);
  const idle = `${nameOf(stage)} is busy only ${formatPercent(stage.utilization)} of the time, yet requests queue there for ${ms(stage.queueMs)}.`;
  const shared = `${listOf(sharers)} hold it for ${amount(sumOf(sharers, ({ busy }) => busy))} executions at a time.`;
  const causes =
    "Time that the statistics do not count holds it: the rate limiter, sequence slots, or sending responses.";
  return {
    limit: { kind: "instances", model: stage.model, ceiling },
    at,
    summary:
      resource === undefined
        ? `Requests wait for an instance of ${nameOf(stage)}, which caps throughput at about ${perSecond(ceiling)}.`
        : `The rate limiter's resource ${resource} caps throughput at about ${perSecond(ceiling)}.`,
    arithmetic: [idle, resource === undefined ? causes : shared, ...sweepEvidence(situation)],
    doubt: resource === undefined && !at.config ? "configs" : undefined,
  };
}

/** The server is full, or requests wait inside the entry model, but no figures show where. */
export function unseenLimit(situation: Situation): Verdict | undefined {
  const { entry, flat, overloaded, hiddenMs, latencyMs = 0, point, batchSize } = situation;
  const waitingInside = hiddenMs > 0.5 * latencyMs && ((point.throughput / batchSize) * hiddenMs) / 1000 > 1;
  // With no figures from the server, a throughput far behind the concurrency still shows that requests wait.
  const [first] = situation.run.points;
  const perRequest = (level = point) => level.throughput / (level.concurrency ?? Number.NaN);
  const crowded = situation.stages.length === 0 && perRequest(point) < perRequest(first) / 3;
  if (!flat && !overloaded && !waitingInside && !crowded) return undefined;
  const ceiling = measuredCeiling(situation);
  const name = nameOf({ model: entry });
  const inside = `${ms(hiddenMs)} of the ${ms(latencyMs)} pass in ${name} itself, or in a step that has no figures here.`;
  return {
    limit: { kind: "instances", model: entry, ceiling },
    summary: `Something in ${name} caps throughput at about ${perSecond(ceiling)}; the files do not show what.`,
    arithmetic: [...(waitingInside ? [inside] : []), ...sweepEvidence(situation)],
    doubt: "steps",
  };
}
