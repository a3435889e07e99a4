/** Verdicts in which a stage is held back by hardware that its instances share with each other or with other models. */
import { formatPercent, highest, placeInstances, type Run, sumOf } from "@tritonsim/core";
import type { Situation } from "./situation.ts";
import { FULL, isFull, type StageFacts } from "./stages.ts";
import { measuredCeiling, sweepEvidence, type Verdict } from "./verdict.ts";
import { amount, counted, listOf, ms, nameOf, perSecond } from "./words.ts";

/** Work that takes this many times as long as at light load is mostly waiting for its hardware. */
const STRETCHED = 1.3;

/** The share of a stage's executions that is the infer phase, less any waiting for callees. */
function inferShare({ stage, figures }: StageFacts): number {
  return Math.max(0, (figures.inferMs ?? stage.computeMs) - stage.waitingMs) / stage.computeMs;
}

/** The stages on a stage's GPU, and the mean number of their infer phases that are in progress on it. */
export function gpuLoad({ stages }: Situation, at: StageFacts): { sharers: StageFacts[]; inProgress: number } {
  const sharers = stages.filter(({ stage, gpus }) => stage.device === "gpu" && gpus.includes(at.gpus[0] ?? -1));
  return { sharers, inProgress: sumOf(sharers, (one) => (one.stage.busy * inferShare(one)) / one.gpus.length) };
}

function stretchEvidence(at: StageFacts | undefined): string[] {
  const { stretch = 1, computeMs = 0 } = at?.stage ?? {};
  if (!at || stretch < 1.1) return [];
  const change = `${ms(computeMs)} under this load and ${ms(computeMs / stretch)} under a light one`;
  return [`The same work takes ${nameOf(at.stage)} ${change}, so it waits for hardware that it shares.`];
}

/** Two runs in which more instances of a model gave no more throughput, as a sentence. */
function instancesEvidence({ runs, run, entry, gpuCount, batchSize }: Situation, name = entry): string[] {
  const summary = (other: Run) => {
    const model = name === undefined ? undefined : other.repository?.models.get(name);
    const best = highest(other.points, ({ throughput }) => throughput)?.throughput;
    const comparable = model?.understood && best && (other.settings.batchSize ?? batchSize) === batchSize;
    const fits = model?.config.instance_group.every(({ gpus }) => gpus.every((gpu) => gpu >= 0 && gpu < gpuCount));
    if (!comparable || !fits || other.sharedWith) return [];
    const setup = JSON.stringify([model.config.max_batch_size, model.config.dynamic_batching]);
    return [
      { count: placeInstances(model, gpuCount).length, best, setup, load: other.points.at(-1)?.concurrency ?? 0 },
    ];
  };
  const [own] = summary(run);
  const peers = runs.flatMap(summary).filter(({ setup, load, count }) => setup === own?.setup && load > count);
  const [fewer, more] = [highest(peers, ({ count }) => -count), highest(peers, ({ count }) => count)];
  if (!fewer?.count || !more || more.count < 1.5 * fewer.count || more.best > 1.1 * fewer.best) return [];
  const result = ({ count, best }: typeof more) => `${counted(count, "instance")} gave ${perSecond(best)}`;
  return [`In other runs, ${result(fewer)} and ${result(more)}.`];
}

function deviceOf({ run, entry, gpuCount }: Situation, at: StageFacts | undefined): "gpu" | "cpu" | undefined {
  if (at) return at.stage.device;
  const model = entry === undefined ? undefined : run.repository?.models.get(entry);
  if (!model?.understood || model.backend === "ensemble" || model.backend === "python") return undefined;
  return placeInstances(model, gpuCount).some(({ kind }) => kind === "KIND_GPU") ? "gpu" : "cpu";
}

/** The host's cores are full. */
export function cpuLimit(situation: Situation, at: StageFacts | undefined): Verdict | undefined {
  const { run, point, stages, options, gpuUtilization } = situation;
  if ((gpuUtilization ?? 0) >= FULL) return undefined;
  const onCpu = deviceOf(situation, at) === "cpu";
  const stretch = at?.stage.stretch;
  const working = stages.filter(({ stage }) => stage.device === "cpu");
  const inProgress = sumOf(working, ({ stage }) => stage.busy * (1 - stage.waitingMs / stage.computeMs));
  const slowed = (stretch ?? 0) >= 1.1;
  // One scrape beside a sweep may have caught another level, or other work on the host. It counts where work is seen
  // to slow down, or where an active GPU shows that it was taken under load.
  const scrapeCounts = run.points.length < 2 || slowed || gpuUtilization !== undefined;
  const gauge = point.cpuUtilization ?? (scrapeCounts ? run.cpuUtilization : undefined);
  const gaugeFull = gauge !== undefined && gauge >= 0.9;
  // Executions may be waiting and not computing, so their number alone does not fill the cores.
  const crowded = slowed || (stretch === undefined && run.points.length === 1 && gauge === undefined);
  const coresFull = onCpu && crowded && inProgress >= FULL * (options.hostCores ?? Number.POSITIVE_INFINITY);
  const shown = onCpu
    ? [...((stretch ?? 1) >= STRETCHED ? stretchEvidence(at) : []), ...instancesEvidence(situation, at?.stage.model)]
    : [];
  if (!gaugeFull && ((point.cpuUtilization ?? 1) < 0.6 || (!coresFull && shown.length === 0))) return undefined;

  const { hostCores = 0 } = options;
  const ceiling = Math.max(measuredCeiling(situation), gaugeFull ? point.throughput / gauge : 0);
  const beside = gpuUtilization === undefined ? "" : ` and the GPU ${formatPercent(gpuUtilization)}`;
  return {
    limit: { kind: "cpu", model: at?.stage.model, ceiling },
    at,
    summary: `The host's cores cap throughput at about ${perSecond(ceiling)}.`,
    arithmetic: [
      ...(gaugeFull
        ? [`The cores are ${formatPercent(gauge, 1)} busy${beside}, at ${perSecond(point.throughput)}.`]
        : []),
      ...(coresFull
        ? [`${amount(inProgress)} executions are in progress at a time, on ${counted(hostCores, "core")}.`]
        : []),
      ...shown,
      ...sweepEvidence(situation),
    ],
    doubt: gaugeFull || shown.length > 0 ? undefined : "hardware",
  };
}

/** Stages that run side by side take more time between them than the request that they serve. */
function parallelism({ stages, point, latencyMs }: Situation): number {
  const steps = stages.filter(({ stage }) => stage.calledBy === undefined).map(({ stage }) => stage);
  const total = point.entry?.serverMs ?? latencyMs ?? Number.POSITIVE_INFINITY;
  return sumOf(steps, (stage) => stage.requestsPerEntry * (stage.queueMs + stage.computeMs)) / total;
}

function sharingEvidence(situation: Situation, at: StageFacts): string[] {
  const { stage } = at;
  const { sharers, inProgress } = gpuLoad(situation, at);
  const branches = parallelism(situation);
  if (stage.device === undefined) {
    const busy = situation.stages.map((one) => one.stage).filter((one) => one.busy > 0.15);
    const slowed = busy.filter(({ stretch = 1 }) => stretch >= 1.1);
    if (branches >= 2.5) return [`${listOf(busy)} run side by side, and most likely take turns on one GPU.`];
    return slowed.length > 1 && slowed.includes(stage) ? [`${listOf(slowed)} slow down together under load.`] : [];
  }
  // Executions that overlap and keep their pace show a GPU with room. Branches are never seen alone.
  if (inProgress < STRETCHED || ((stage.stretch ?? STRETCHED) < 1.1 && branches < STRETCHED)) return [];
  const who = sharers.length > 1 ? listOf(sharers.map((one) => one.stage)) : `The instances of ${nameOf(stage)}`;
  return [`${who} share one GPU, where ${amount(inProgress)} executions are in progress at a time.`];
}

/** Requests queue although the instances seem to have time to spare: what they share has none. */
function stallEvidence({ stage }: StageFacts): string[] {
  if (isFull(stage) || stage.instances < 2 || stage.meanBatchSize === undefined) return [];
  const alone = `${counted(stage.instances, "instance")} at ${ms(stage.computeMs)} would give ${perSecond(stage.ceiling)}`;
  const queue = `requests queue for ${ms(stage.queueMs)} with only ${amount(stage.busy)} executions in progress`;
  return [stage.instancesKnown ? `With a GPU each, ${alone}. Here ${queue}.` : `In ${nameOf(stage)}, ${queue}.`];
}

/** A GPU is full. Its utilisation alone is no proof: it counts any kernel, however little of the card that uses. */
export function gpuLimit(situation: Situation, at: StageFacts | undefined): Verdict | undefined {
  const { gpuUtilization, timed } = situation;
  const device = deviceOf(situation, at);
  const gaugeFull = (gpuUtilization ?? 0) >= 0.9;
  if ((device === "cpu" && !(gaugeFull && at?.gpus.length)) || (gpuUtilization ?? 1) < 0.6) return undefined;
  const shared = at ? sharingEvidence(situation, at) : [];
  const stretched = shared.length > 0 || (at?.stage.stretch ?? 1) >= STRETCHED ? stretchEvidence(at) : [];
  const shown = [...(at ? stallEvidence(at) : []), ...stretched, ...instancesEvidence(situation, at?.stage.model)];
  if (!gaugeFull && shared.length + shown.length === 0) return undefined;

  const ceiling = measuredCeiling(situation);
  const proven = timed && (gaugeFull ? shared.length + shown.length > 0 : device === "gpu" && shown.length > 0);
  const what = device === "gpu" || gaugeFull ? "The GPU" : "Shared hardware (the GPU, unless the work runs on cores)";
  return {
    limit: { kind: "gpu", model: at?.stage.model ?? (at ? undefined : situation.entry), ceiling },
    at,
    summary: `${what} caps throughput at about ${perSecond(ceiling)}.`,
    arithmetic: [
      ...shared,
      ...shown,
      ...(gpuUtilization === undefined ? [] : [`The GPU is ${formatPercent(gpuUtilization)} busy.`]),
      ...sweepEvidence(situation),
    ],
    doubt: proven ? undefined : "hardware",
  };
}

/** An engine timed alone. */
export function engineLimit({ run, timed, stages }: Situation): Verdict | undefined {
  if (timed || stages.length > 0 || !run.engine) return undefined;
  const { batches, streams } = run.engine;
  const best = highest(batches, ({ batchSize, inferMs }) => batchSize / inferMs);
  if (!best?.inferMs) return undefined;
  const ceiling = (1000 * streams * best.batchSize) / best.inferMs;
  const serial = (1000 * best.batchSize) / (best.inputMs + best.inferMs + best.outputMs);
  const lanes = streams > 1 ? `${streams} streams x ` : "";
  return {
    limit: { kind: "gpu", model: run.settings.model, ceiling },
    summary: `On this GPU the engine gives at most ${perSecond(ceiling)}, before any server is put around it.`,
    arithmetic: [
      `${lanes}${counted(best.batchSize, "item")} / ${ms(best.inferMs)} of GPU time = ${perSecond(ceiling)}.`,
      ...(streams === 1 && serial < 0.98 * ceiling
        ? [`With copies that do not overlap it gives ${perSecond(serial)}.`]
        : []),
    ],
    doubt: "server",
  };
}
