/** The rules that need measurements. Each looks at one load level and says what to change. */
import { formatPercent } from "@tritonsim/core";
import { blockedSenders } from "./client_limit.ts";
import type { Observation } from "./explanation.ts";
import type { Situation } from "./situation.ts";
import { holdsCallerBack, isSaturated } from "./stage_limit.ts";
import type { StageFacts } from "./stages.ts";
import type { Verdict } from "./verdict.ts";
import { amount, counted, ms, nameOf, perSecond } from "./words.ts";

type StageRule = (
  at: StageFacts,
  situation: Situation,
  verdict: Verdict | undefined,
) => Omit<Observation, "model"> | undefined;

function isBlockedCaller({ stage }: StageFacts, { stages }: Situation): boolean {
  const calleeFull = stages.some((other) => other.stage.calledBy === stage.model && holdsCallerBack(other.stage));
  return isSaturated(stage) && stage.waitingMs > 0.4 * stage.computeMs && !calleeFull;
}

const stageSaturated: StageRule = (at, situation, verdict) => {
  const { stage, figures, config, batches } = at;
  if (!isSaturated(stage) || verdict?.limit.kind !== "instances" || isBlockedCaller(at, situation)) return undefined;
  if (verdict.at !== at && (batches || stage.waitingMs > 0)) return undefined;
  if (!situation.timed && stage.queueMs < stage.computeMs) return undefined;
  const copyMs = (figures.inputMs ?? 0) + (figures.outputMs ?? 0);
  const copies = copyMs > 0.25 * stage.computeMs;
  const more =
    stage.device === "cpu"
      ? "Add instances while the host has idle cores"
      : stage.device === "gpu"
        ? "Add an instance, which gains only what it overlaps on the GPU (0 to 50%)"
        : "Add instances: on idle cores each adds its share, on one GPU a second adds 0 to 50%";
  const batcher =
    batches === false && config?.backend !== "python" && (config?.config.max_batch_size ?? 0) > stage.rows;
  const full = batches && config && (stage.meanBatchSize ?? 0) >= 0.9 * config.config.max_batch_size;
  const copied = copies ? `; ${formatPercent(copyMs / stage.computeMs)} of its time is copying inputs and outputs` : "";
  return {
    rule: "stage-saturated",
    message: `${nameOf(stage)} ${verdict.at === at ? "has no time to spare" : "is nearly full too"}${copied}`,
    fix: [
      more,
      ...(batcher ? ["Turn on dynamic_batching"] : []),
      ...(full ? ["Its batches are full, so try a larger max_batch_size"] : []),
      ...(copies ? ["Pass it smaller tensors (UINT8, or resized earlier)"] : []),
    ].join(". "),
  };
};

const blsBlocked: StageRule = (at, situation, verdict) => {
  if (!isBlockedCaller(at, situation) || verdict?.limit.kind !== "instances") return undefined;
  const { stage } = at;
  const others = situation.stages
    .filter((other) => other !== at)
    .map(({ stage: other }) => other.fullBatchCeiling ?? other.ceiling);
  const target = Math.min(...others);
  const needed = Math.max(stage.instances + 1, Math.ceil((stage.instances * target) / stage.ceiling - 0.05));
  return {
    rule: "bls-blocked",
    message: `${nameOf(stage)} spends ${ms(stage.waitingMs)} of its ${ms(stage.computeMs)} waiting for BLS calls, which holds the instance while its callee could do more`,
    fix: `Give it at least ${needed} instances (${perSecond(target)} x the time that one is held), make one call for all rows, or overlap calls with async_exec`,
  };
};

const batchesNotForming: StageRule = ({ stage, config, delayMs, batches }, { point, stages }, verdict) => {
  // Without the config, a queue in front of an idle instance shows the delay.
  const idleQueue =
    stage.queueMs > Math.max(0.5, 0.5 * stage.computeMs) &&
    stage.busy < 0.7 &&
    (point.concurrency === 1 || stages.length === 1);
  const waitMs = Math.min(stage.queueMs, delayMs ?? (idleQueue ? stage.queueMs : 0));
  const single = point.concurrency === 1 && stage.requestsPerEntry <= 1.05;
  const alone = single || (stage.meanBatchSize ?? Number.POSITIVE_INFINITY) < 1.1 * stage.rows;
  const variable = config?.config.input.some((input) => input.dims.includes(-1) && !input.allow_ragged_batch);
  const backlog = stage.queueMs - waitMs > stage.computeMs;
  const matters = stage.utilization >= 0.7 || (stage.device === "gpu" && verdict?.limit.kind === "gpu");
  const delayed = waitMs > 0.1 * stage.computeMs;
  if (!alone || batches === false || !(delayed || (batches && (backlog ? variable : !single && matters))))
    return undefined;
  const index = stages.findIndex((other) => other.stage === stage);
  const feeder = stages.slice(0, index).findLast((other) => isSaturated(other.stage) && !other.batches);
  const cause = single
    ? "one request is in flight, so no second can join it"
    : variable && backlog
      ? "only requests of equal shape share a batch, and its inputs vary"
      : feeder
        ? `${nameOf(feeder.stage)} hands it requests one at a time`
        : "too few requests arrive together";
  const fix =
    variable && backlog
      ? "Pad or resize to one shape, or set allow_ragged_batch"
      : "Keep more requests in flight, or give it a short queue delay";
  return {
    rule: "batches-not-forming",
    message: `No batch forms in ${nameOf(stage)}: ${cause}${delayed ? `; the queue delay only adds ${ms(waitMs)}` : ""}`,
    fix: delayed ? "Set max_queue_delay_microseconds to 0, or have more requests in flight" : fix,
  };
};

const batchingDoesNotPay: StageRule = ({ stage, cost }) => {
  const { meanBatchSize = 0, rows } = stage;
  if (!cost || meanBatchSize < 1.8 * rows) return undefined;
  const [singleMs, batchMs] = [rows, meanBatchSize].map((size) => cost.fixedMs + cost.itemMs * size);
  if (!singleMs || !batchMs || batchMs < (0.85 * singleMs * meanBatchSize) / rows) return undefined;
  return {
    rule: "batching-does-not-pay",
    message: `A batch of ${amount(meanBatchSize)} takes ${nameOf(stage)} ${ms(batchMs)}, about ${amount(meanBatchSize / rows)} times one request's ${ms(singleMs)}, and every request in it waits for the last`,
    fix: "Compute the batch in one call instead of a loop over requests, or turn batching off and add instances",
  };
};

function deviceSaturated(verdict: Verdict | undefined): Observation[] {
  const { kind, model } = verdict?.limit ?? {};
  if ((kind !== "gpu" && kind !== "cpu") || verdict?.doubt === "server") return [];
  const fix =
    kind === "gpu"
      ? "Give it less work for each item (lower precision, smaller inputs, fuller batches), or add a GPU"
      : "Add cores, or give them less work: smaller inputs, or decoding and resizing on the GPU with DALI";
  return [
    {
      rule: "device-saturated",
      model,
      message: `The ${kind === "gpu" ? "GPU" : "host"} ${verdict?.doubt ? "seems to have" : "has"} no time to spare`,
      fix,
    },
  ];
}

function clientLimited(situation: Situation, verdict: Verdict | undefined): Observation[] {
  const { point } = situation;
  const senders = blockedSenders(situation);
  if (senders !== undefined) {
    const message = `At most ${counted(senders, "request")} could be in flight, and latency leaves out how late each was sent`;
    return [{ rule: "client-limited", message, fix: "Send with --async, as below" }];
  }
  if (verdict?.limit.kind !== "client" || (point.concurrency === undefined && !situation.overloaded)) return [];
  const fix =
    point.clientLimited || point.concurrency === undefined
      ? "Run it on another host, or with more threads"
      : "Keep more requests in flight";
  return [
    { rule: "client-limited", message: "The load generator sets the pace, so this is not the server's capacity", fix },
  ];
}

function unexplainedTime({ latencyMs, outsideMs = 0, hiddenMs, entry, point }: Situation): Observation[] {
  const total = latencyMs ?? point.entry?.serverMs;
  if (!total || outsideMs + hiddenMs <= 0.2 * total) return [];
  const outside = outsideMs >= hiddenMs;
  const where = outside ? "between the client and the server's core" : `inside ${nameOf({ model: entry })}`;
  return [
    {
      rule: "unexplained-time",
      message: `${ms(outsideMs + hiddenMs)} of ${ms(total)} (${formatPercent((outsideMs + hiddenMs) / total)}) lie in no stage's queue or compute, mostly ${where}`,
      fix: outside
        ? "Try gRPC, shared memory or smaller tensors. A trace shows the rest"
        : "Save the server's statistics, which list every model, or record a trace",
      command:
        "tritonserver --model-repository MODELS --trace-config level=TIMESTAMPS --trace-config triton,file=trace.json",
    },
  ];
}

/** What the measurements show, the most important first. */
export function findingsOf(situation: Situation, verdict: Verdict | undefined): Observation[] {
  const rules = [blsBlocked, stageSaturated, batchesNotForming, batchingDoesNotPay];
  const ofStages = rules.flatMap((rule) =>
    situation.stages.flatMap((at) => {
      const found = rule(at, situation, verdict);
      return found ? [{ ...found, model: at.stage.model }] : [];
    }),
  );
  return [
    ...clientLimited(situation, verdict),
    ...deviceSaturated(verdict),
    ...ofStages,
    ...unexplainedTime(situation),
  ];
}
