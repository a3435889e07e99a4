/** What costs throughput or latency at one load level, and what to change. */
import type { Stage } from "../explanation.ts";
import type { Situation, StageFacts } from "../situation/mod.ts";
import * as T from "../thresholds.ts";
import { blockedSenders } from "./client_limit.ts";
import { type Diagnosis, when } from "./diagnosis.ts";
import { holdsCallerBack, isSaturated } from "./stage_limit.ts";

/** A change that gives a full stage more room. */
export type Remedy = "instances" | "cpu-instances" | "gpu-instance" | "batcher" | "larger-batches" | "smaller-tensors";

/** Something that is worth a change, with the figures that show it. */
export type Inefficiency =
  | { kind: "blocked-senders"; senders: number }
  | { kind: "slow-generator" | "too-few-in-flight" }
  | { kind: "full-device"; device: "gpu" | "cpu"; model: string | undefined; certain: boolean }
  | { kind: "full-stage"; stage: Stage; isLimit: boolean; copyShare: number | undefined; remedies: Remedy[] }
  | { kind: "blocked-caller"; stage: Stage; target: number; instances: number }
  | {
      kind: "no-batches";
      stage: Stage;
      cause: "one-in-flight" | "unequal-shapes" | "sparse-arrivals";
      /** The serial stage that spaces the arrivals, if one does. */
      feeder: Stage | undefined;
      unequalShapes: boolean;
      delayMs: number | undefined;
    }
  | { kind: "linear-batches"; stage: Stage; singleMs: number; batchMs: number }
  | { kind: "time-outside" | "time-inside"; unexplainedMs: number; totalMs: number };

type Rule = (situation: Situation, diagnosis: Diagnosis | undefined) => Inefficiency[];

function forEachStage(
  rule: (at: StageFacts, situation: Situation, diagnosis: Diagnosis | undefined) => Inefficiency | undefined,
): Rule {
  return (situation, diagnosis) => situation.stages.flatMap((at) => rule(at, situation, diagnosis) ?? []);
}

function isBlockedCaller({ stage }: StageFacts, { stages }: Situation): boolean {
  const calleeFull = stages.some((other) => other.stage.calledBy === stage.model && holdsCallerBack(other.stage));
  return isSaturated(stage) && stage.waitingMs > T.BLS_WAITING * stage.computeMs && !calleeFull;
}

export const stageSaturated = forEachStage((at, situation, diagnosis) => {
  const { stage, figures, config, batches } = at;
  if (!isSaturated(stage) || diagnosis?.limit.kind !== "instances" || isBlockedCaller(at, situation)) return undefined;
  const isLimit = diagnosis.at === at;
  if (!isLimit && (batches || stage.waitingMs > 0)) return undefined;
  if (!situation.timed && stage.queueMs < stage.computeMs) return undefined;
  const copyShare = ((figures.inputMs ?? 0) + (figures.outputMs ?? 0)) / stage.computeMs;
  const copies = copyShare > T.COPY_HEAVY;
  const maxBatchSize = config?.config.max_batch_size ?? 0;
  const remedies: Remedy[] = [
    stage.device === "cpu" ? "cpu-instances" : stage.device === "gpu" ? "gpu-instance" : "instances",
    ...when(batches === false && config?.backend !== "python" && maxBatchSize > stage.rows, "batcher"),
    ...when(batches && config && (stage.meanBatchSize ?? 0) >= T.FULL_BATCH * maxBatchSize, "larger-batches"),
    ...when(copies, "smaller-tensors"),
  ];
  return { kind: "full-stage", stage, isLimit, copyShare: copies ? copyShare : undefined, remedies };
});

export const blsBlocked = forEachStage((at, situation, diagnosis) => {
  if (!isBlockedCaller(at, situation) || diagnosis?.limit.kind !== "instances") return undefined;
  const { stage } = at;
  const others = situation.stages.filter((other) => other !== at).map((other) => other.stage);
  const target = Math.min(...others.map((other) => other.fullBatchCeiling ?? other.ceiling));
  const instances = Math.max(stage.instances + 1, Math.ceil((stage.instances * target) / stage.ceiling - T.WHOLE));
  return { kind: "blocked-caller", stage, target, instances };
});

export const batchesNotForming = forEachStage((at, { point, stages }, diagnosis) => {
  const { stage, config, delayMs, batches } = at;
  // Without the config, a queue in front of an idle instance shows the delay.
  const idleQueue =
    stage.queueMs > Math.max(T.DELAY_QUEUE_MS, T.DELAY_QUEUE * stage.computeMs) &&
    stage.busy < T.BUSY &&
    (point.concurrency === 1 || stages.length === 1);
  const waitMs = Math.min(stage.queueMs, delayMs ?? (idleQueue ? stage.queueMs : 0));
  const single = point.concurrency === 1 && stage.requestsPerEntry <= T.SAME_COUNT;
  const alone = single || (stage.meanBatchSize ?? Number.POSITIVE_INFINITY) < T.UNBATCHED * stage.rows;
  const variable = config?.config.input.some((input) => input.dims.includes(-1) && !input.allow_ragged_batch) ?? false;
  const backlog = stage.queueMs - waitMs > stage.computeMs;
  const matters = stage.utilization >= T.BUSY || (stage.device === "gpu" && diagnosis?.limit.kind === "gpu");
  const delayed = waitMs > T.NOTABLE_DELAY * stage.computeMs;
  const worthSaying = delayed || (batches && (backlog ? variable : !single && matters));
  if (!alone || batches === false || !worthSaying) return undefined;
  const unequalShapes = variable && backlog;
  return {
    kind: "no-batches",
    stage,
    cause: single ? "one-in-flight" : unequalShapes ? "unequal-shapes" : "sparse-arrivals",
    feeder: stages.slice(0, stages.indexOf(at)).findLast((other) => isSaturated(other.stage) && !other.batches)?.stage,
    unequalShapes,
    delayMs: delayed ? waitMs : undefined,
  };
});

export const batchingDoesNotPay = forEachStage(({ stage, cost }) => {
  const { meanBatchSize = 0, rows } = stage;
  if (!cost || meanBatchSize < T.BATCHED * rows) return undefined;
  const [singleMs, batchMs] = [rows, meanBatchSize].map((size) => cost.fixedMs + cost.itemMs * size);
  if (!singleMs || !batchMs || batchMs < (T.NO_BATCH_SAVING * singleMs * meanBatchSize) / rows) return undefined;
  return { kind: "linear-batches", stage, singleMs, batchMs };
});

export const deviceSaturated: Rule = (_, diagnosis) => {
  const { kind: device, model } = diagnosis?.limit ?? {};
  if ((device !== "gpu" && device !== "cpu") || diagnosis?.finding.kind === "engine") return [];
  return [{ kind: "full-device", device, model, certain: diagnosis?.certainty === "certain" }];
};

export const clientLimited: Rule = (situation, diagnosis) => {
  const { point, overloaded } = situation;
  const senders = blockedSenders(situation);
  if (senders !== undefined) return [{ kind: "blocked-senders", senders }];
  if (diagnosis?.limit.kind !== "client" || (point.concurrency === undefined && !overloaded)) return [];
  return [{ kind: point.clientLimited || point.concurrency === undefined ? "slow-generator" : "too-few-in-flight" }];
};

export const unexplainedTime: Rule = ({ latencyMs, outsideMs = 0, hiddenMs, point }) => {
  const totalMs = latencyMs ?? point.entry?.serverMs;
  const unexplainedMs = outsideMs + hiddenMs;
  if (!totalMs || unexplainedMs <= T.UNEXPLAINED * totalMs) return [];
  return [{ kind: outsideMs >= hiddenMs ? "time-outside" : "time-inside", unexplainedMs, totalMs }];
};
