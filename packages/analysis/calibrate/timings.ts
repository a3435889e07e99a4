/** What the runs say of each model's time: from `batch_stats` first, then monitoring, then per-request means, then the client alone. */
import {
  type BatchTimes,
  type Curve,
  clamp,
  curveFunction,
  InputError,
  lookUp,
  type MeasuredPoint,
  type Model,
  type ModelMeasurement,
  median,
  placeInstances,
  type Scenario,
  sumOf,
  tensorBytes,
} from "@tritonsim/core";
import { gpusNeeded, usedModels } from "@tritonsim/simulator";
import { curveThrough, fitKnots, fitLine, type Knot, lineCurve, type Timing } from "./curves.ts";
import { type Evidence, figuresOf } from "./evidence.ts";
import { tracedSpread } from "./traced_spread.ts";
import type { Traffic } from "./traffic.ts";
import { windowKnots, windowTimes } from "./window_curve.ts";

/** Executions past this many add nothing to a mean's weight: drift, and not chance, limits it then. */
const FULL_WEIGHT = 400;
/** Batch sizes that were seen fewer times than this are left out, if others were seen more. */
const FEW_EXECUTIONS = 3;

/** Times that lie this share above those of a lone request were not all measured alone. */
const NOTABLE_WAITING = 0.05;

/** The most that copying a megabyte of output takes, and the share of infer above that which is not a copy's. */
const SLOWEST_COPY_MS = 2;
const KERNELS_SHOW = 0.2;

/** What launching a network's kernels usually takes. */
const USUAL_LAUNCH_MS = 3;

/** A model as one run had it. */
export interface Placement {
  evidence: Evidence;
  model: Model;
  instances: number;
  onGpu: boolean;
  /** Only other clients used it, so it took from the host, and the run has no figures of it. */
  isBeside: boolean;
}

/** The first estimate of a model's cost. */
export interface Estimate {
  name: string;
  model: Model;
  onGpu: boolean;
  placements: Placement[];
  /** The best source that there is for it. */
  basis: "batches" | "windows" | "means" | "client";
  input: Curve;
  output: Curve;
  /** Monitoring gives each knot the standard error of its logarithm. */
  infer: (Knot & { sigma?: number })[];
  /** Of the infer phase, where traces show it. */
  spread: number | undefined;
  /** The host's time to launch the kernels, where it was reported. */
  launchMs: number | undefined;
  /** Whether its copies were timed only with waiting in them, so that `input` and `output` are the quickest seen. */
  copiesWaited: boolean;
  /** Whether its times show that it runs on the GPU's default stream. */
  isOnDefaultStream: boolean;
  /** The runs that `infer` was taken from, if nothing else used the GPU in them and it holds no wait for a call. */
  aloneIn: Evidence[];
}

/** The models that have instances in a run. */
export function placementsOf(evidence: Evidence, traffic: Traffic, gpus: number): Placement[] {
  const { repository, scenario, pipelines, run } = evidence;
  const usedBy = (load: Scenario) => usedModels(repository, { models: traffic, pipelines }, load);
  const own = usedBy(scenario);
  const others = (run.sharedWith ?? []).flatMap((model) => usedBy({ model }));
  return [...new Set([...own, ...others])].flatMap((model) => {
    const placed = placeInstances(model, Math.max(gpus, gpusNeeded(model)));
    // A Python model that does not ask for a GPU is placed on one all the same, and mostly never touches it.
    const wantsGpu = model.backend !== "python" || model.written.instance_group.some(({ kind }) => kind === "KIND_GPU");
    const onGpu = wantsGpu && placed.some(({ kind }) => kind !== "KIND_CPU");
    return placed.length > 0
      ? { evidence, model, instances: placed.length, onGpu, isBeside: !own.includes(model) }
      : [];
  });
}

/** The batch that a point most likely ran, where the server did not say. */
function likelyBatch(
  { evidence, model, instances }: Placement,
  point: MeasuredPoint,
  computeMs: number | undefined,
): number {
  const { config } = model;
  const batcher = config.dynamic_batching ?? config.sequence_batching;
  const size = config.max_batch_size > 0 ? evidence.scenario.batchSize : 1;
  const inFlight =
    point.concurrency ??
    Math.max(1, (point.throughput / size / 1000) * (point.latencyMs.mean ?? point.latencyMs.p50 ?? 0));
  if (!batcher) return size;
  const perInstance = (size * inFlight) / instances;
  const waits = Boolean(config.dynamic_batching?.max_queue_delay_microseconds);
  // Without a delay, a closed loop splits in two: one half runs while the other waits.
  const guess = waits
    ? perInstance
    : computeMs === undefined
      ? perInstance / 2
      : (point.throughput * computeMs) / 1000 / Math.min(instances, inFlight);
  const largest =
    waits && config.dynamic_batching
      ? config.dynamic_batching.preferred_batch_size.findLast((preferred) => preferred <= guess)
      : undefined;
  return clamp(largest ?? guess, size, Math.max(size, config.max_batch_size));
}

/** The time for which calls held an execution of one item. */
function callWaitMs({ evidence, model }: Placement, traffic: Traffic, point?: MeasuredPoint): number {
  const calls = lookUp(traffic, model.name)?.calls ?? [];
  return (
    sumOf(calls, ({ model: callee, rate = 1 }) => rate * (figuresOf(evidence, callee, point)?.serverMs ?? 0)) /
    evidence.scenario.batchSize
  );
}

function withoutCalls(batch: BatchTimes, waitMsPerItem: number): BatchTimes {
  return { ...batch, inferMs: Math.max(0.05 * batch.inferMs, batch.inferMs - waitMsPerItem * batch.batchSize) };
}

/** A run's times by batch size, with the time in calls taken out. */
export function batchTimes(placement: Placement, traffic: Traffic): BatchTimes[] {
  const { evidence, model } = placement;
  const batches = evidence.run.engine?.batches ?? figuresOf(evidence, model.name)?.batches ?? [];
  const often = batches.filter(({ executions }) => executions >= FEW_EXECUTIONS);
  return (often.length > 0 ? often : batches).map((batch) => withoutCalls(batch, callWaitMs(placement, traffic)));
}

/**
 * The share of a short infer phase that is launching. A network has some hundreds of kernels, whatever their size, and
 * a second instance is known to add between nothing and a half. A Python model has code of its own around them too.
 */
export function usualLaunchShare({ backend }: Model, inferMs: number): number {
  return backend === "python" ? 0.4 : clamp(USUAL_LAUNCH_MS / inferMs, 0.05, 0.3);
}

/** Instances that share a GPU wait for it. One batch then takes it for no longer than the time between two batches' ends. */
function withoutGpuWait(
  batch: BatchTimes,
  { model, instances, onGpu, evidence }: Placement,
  point: MeasuredPoint | undefined,
): BatchTimes {
  if (!onGpu || !point || (instances <= 1 && !point.beside) || model.name !== evidence.scenario.model) return batch;
  const gpus = new Set(point.gpus?.map(({ id }) => id)).size || 1;
  const deviceMs = (1000 * gpus * batch.batchSize) / point.throughput;
  const scale = Math.min(1, deviceMs / (1 - usualLaunchShare(model, deviceMs)) / (batch.inferMs + batch.outputMs));
  return { ...batch, inferMs: scale * batch.inferMs, outputMs: scale * batch.outputMs };
}

function asBatch(figures: ModelMeasurement, batchSize: number): BatchTimes {
  const { inputMs = 0, outputMs = 0, computeMs = 0, inferMs = computeMs, executions = FULL_WEIGHT } = figures;
  return { batchSize, executions, inputMs, inferMs, outputMs };
}

function meanTimes(placement: Placement, traffic: Traffic): BatchTimes[] {
  const { evidence, model } = placement;
  return (evidence.points.length > 0 ? evidence.points : [undefined]).flatMap((point) => {
    const figures = figuresOf(evidence, model.name, point);
    if (!figures?.computeMs) return [];
    const size =
      figures.meanBatchSize ?? (point ? likelyBatch(placement, point, figures.computeMs) : evidence.scenario.batchSize);
    const batch = withoutCalls(asBatch(figures, Math.max(1, size)), callWaitMs(placement, traffic, point));
    return withoutGpuWait(batch, placement, point);
  });
}

/** With the client's figures alone, a model is taken to be busy throughout, or to have its share of the latency. */
function clientTimes(placement: Placement, peers: number): BatchTimes[] {
  return placement.evidence.points.map((point) => {
    const size = likelyBatch(placement, point, undefined);
    const { mean, p50, p90, p95, p99 } = point.latencyMs;
    const busyMs =
      (1000 * size * Math.min(placement.instances, point.concurrency ?? placement.instances)) / point.throughput;
    const latencyMs = point.entry?.computeMs ?? mean ?? p50 ?? p90 ?? p95 ?? p99 ?? busyMs;
    return withoutGpuWait(asBatch({ computeMs: Math.min(busyMs, latencyMs / peers) }, size), placement, point);
  });
}

function timingsOf(batches: readonly BatchTimes[], ms: (batch: BatchTimes) => number): Timing[] {
  return batches.map((batch) => ({
    size: batch.batchSize,
    ms: ms(batch),
    weight: clamp(batch.executions, 1, FULL_WEIGHT),
  }));
}

/** The times with one request in flight, when nothing waits. */
function loneTimes(placements: readonly Placement[], traffic: Traffic): BatchTimes[] {
  return placements.flatMap(({ evidence, ...placement }) => {
    const points = evidence.points.filter(({ concurrency, beside }) => concurrency === 1 && !beside);
    return points.length > 0 ? meanTimes({ ...placement, evidence: { ...evidence, points } }, traffic) : [];
  });
}

/** What a curve has above the times of a lone request, which is waiting. */
function waitingIn(knots: Knot[], lone: readonly BatchTimes[]): number {
  const at = curveFunction(curveThrough(knots, 0));
  return Math.max(0, median(lone.map(({ batchSize, inferMs }) => at(batchSize) - inferMs)) ?? 0);
}

/** Large batches run when the host is busiest, so what one costs beyond its items run singly is waiting too. */
function withoutWaiting(knots: Knot[], waitingMs: number, isExact: boolean): Knot[] {
  const own = knots.map(({ size, ms }) => ({ size, ms: Math.max(0.1 * ms, ms - waitingMs) }));
  const [first] = own;
  return own.map(({ size, ms }) => ({
    size,
    ms: first && isExact ? Math.min(ms, (first.ms * size) / first.size) : ms,
  }));
}

/**
 * Before 22.08, LibTorch ran every instance on the default stream and stopped the infer clock when the last kernel had
 * been launched, so that the kernels' time shows up under output. Since then each instance has a stream, and events time
 * it (pytorch_backend's `ProcessRequests`). An output phase far longer than its bytes need is the old rule's.
 */
function reportsKernelsAsOutput({ backend, config }: Model, batches: readonly BatchTimes[]): boolean {
  const mb = sumOf(config.output, (tensor) => tensorBytes(tensor) ?? Number.POSITIVE_INFINITY) / 1e6;
  const isKernels = ({ batchSize, inferMs, outputMs }: BatchTimes) =>
    outputMs - SLOWEST_COPY_MS * mb * batchSize > KERNELS_SHOW * inferMs;
  return backend === "pytorch" && batches.some(isKernels);
}

function reportedInferMs(evidence: Evidence, name: string): number[] {
  return [undefined, ...evidence.points].flatMap((point) => figuresOf(evidence, name, point)?.inferMs || []);
}

const isOwn = ({ isBeside }: Placement) => !isBeside;

function estimate(placements: Placement[], all: readonly Placement[], traffic: Traffic): Estimate | undefined {
  const peersOf = ({ evidence }: Placement) => all.filter((other) => other.evidence === evidence);
  const windows = new Map(placements.map((placement) => [placement, windowTimes(placement, traffic)]));
  const sources = [
    { basis: "batches", times: (placement: Placement) => batchTimes(placement, traffic) },
    { basis: "windows", times: (placement: Placement): BatchTimes[] => windows.get(placement) ?? [] },
    { basis: "means", times: (placement: Placement) => meanTimes(placement, traffic) },
    {
      basis: "client",
      times: (placement: Placement) => clientTimes(placement, peersOf(placement).filter(isOwn).length),
    },
  ] as const;
  const source = sources.find(({ times }) => placements.some((placement) => times(placement).length > 0));
  const [first] = placements;
  if (!source || !first) return undefined;
  const { model, onGpu } = first;
  const runs = placements
    .map((placement) => ({ placement, batches: source.times(placement) }))
    .filter(({ batches }) => batches.length > 0);

  // Time under contention includes waiting, so each octave is taken from the runs with the fewest instances.
  const crowd = ({ placement }: (typeof runs)[number]) => sumOf(peersOf(placement), ({ instances }) => instances);
  const least = Math.min(...runs.map(crowd));
  const quiet = runs.filter((run) => crowd(run) === least);
  const largest = Math.max(...quiet.flatMap(({ batches }) => batches.map(({ batchSize }) => batchSize)));
  const beyond = runs.flatMap(({ batches }) => batches.filter(({ batchSize }) => batchSize > 1.3 * largest));
  const batches = [...quiet.flatMap((run) => run.batches), ...beyond];

  const outputIsInfer = onGpu && reportsKernelsAsOutput(model, batches);
  const hasGpuAlone = ({ placement }: (typeof runs)[number]) =>
    sumOf(peersOf(placement), (peer) => (peer.onGpu ? peer.instances : 0)) <= 1;
  const used = runs.filter((run) => run.batches.some((batch) => batches.includes(batch)));
  const infer = timingsOf(batches, ({ inferMs, outputMs }) => inferMs + (outputIsInfer ? outputMs : 0));
  const ofWindows = [...windows.values()]
    .flat()
    .map((one) => (outputIsInfer ? { ...one, inferMs: one.inferMs + one.outputMs } : one));
  const knots = source.basis === "windows" ? windowKnots(ofWindows) : fitKnots(infer, source.basis === "batches");
  const lone = loneTimes(placements, traffic);
  const waitingMs = outputIsInfer ? 0 : waitingIn(knots, lone);
  const showsWaiting = source.basis === "batches" && waitingMs > NOTABLE_WAITING * (knots[0]?.ms ?? 0);
  const calls = lookUp(traffic, model.name)?.calls ?? [];
  // Each window has the time of its own calls. A load test beside them has its say only in a fit.
  const isOwnTime =
    source.basis === "windows"
      ? placements.every(({ evidence }) => evidence.monitored) && !calls.some(({ overlapped }) => overlapped)
      : calls.length === 0;
  const isAlone = !showsWaiting && isOwnTime && (!onGpu || used.every(hasGpuAlone));
  const alone = runs
    .filter((run) => !onGpu || hasGpuAlone(run))
    .flatMap((run) => run.batches.filter((batch) => batches.includes(batch)));
  const uncontended = showsWaiting || alone.length === 0 ? lone : alone;
  // TensorRT books the wait for a stream under its copies, and so does any backend that waits for a GPU that is shared.
  const copiesWaited = onGpu && (model.backend === "tensorrt" || uncontended.length === 0);
  const copy = (phase: "inputMs" | "outputMs") =>
    lineCurve(
      copiesWaited
        ? {
            base: 0,
            perItem: Math.min(...runs.flatMap((run) => run.batches.map((batch) => batch[phase] / batch.batchSize))),
          }
        : fitLine(timingsOf(uncontended, (batch) => batch[phase])),
    );
  return {
    name: model.name,
    model,
    onGpu,
    placements,
    basis: source.basis,
    input: copy("inputMs"),
    output: outputIsInfer ? 0 : copy("outputMs"),
    infer: isAlone || source.basis === "windows" ? knots : withoutWaiting(knots, waitingMs, source.basis === "batches"),
    spread: tracedSpread(placements, knots, calls.length > 0),
    launchMs: outputIsInfer
      ? Math.min(...placements.flatMap(({ evidence }) => reportedInferMs(evidence, model.name)))
      : placements.find(({ evidence }) => evidence.run.engine?.enqueueMs)?.evidence.run.engine?.enqueueMs,
    copiesWaited,
    isOnDefaultStream: outputIsInfer,
    aloneIn: isAlone ? used.map(({ placement }) => placement.evidence) : [],
  };
}

/** A first estimate for every model of the runs. It refuses a model of which they say nothing. */
export function estimateModels(placements: readonly Placement[], traffic: Traffic): Estimate[] {
  return [...new Set(placements.filter(isOwn).map(({ model }) => model.name))].map((name) => {
    const own = placements.filter((one) => isOwn(one) && one.model.name === name);
    const found = estimate(own, placements, traffic);
    if (found) return found;
    const fix = "Save the server's statistics after a run that reaches it, or name another entry with `model`";
    throw new InputError(`Cannot calibrate "${name}": the runs hold no figures of it`, fix, {
      file: own[0]?.evidence.run.name,
    });
  });
}
