/**
 * Every parameter that calibration fits, each declared once. The fit, the ranges, the labels and the advice on what to
 * measure next all read this table. A prior is only where a fit starts, and none is set for one recording.
 */

import {
  type ClientPipeline,
  curveFunction,
  type Host,
  type Overheads,
  phaseDetail,
  sumOf,
  type Transport,
  tensorBytes,
} from "@tritonsim/core";
import { sharingOf } from "@tritonsim/simulator";
import { lineCurve } from "./curves.ts";
import { type CalibrationData, instancesIn, isMonitoredOnly, showsGpuSharing } from "./data.ts";
import type { TransportGuess } from "./first_guesses.ts";
import { deviceShare, inferPhase, ofModel, usualCores } from "./model_costs.ts";
import {
  bounded,
  factor,
  type HostChoice,
  type ModelParameter,
  type SharedParameter,
  type Subject,
  type Valued,
} from "./parameter.ts";
import { tidy } from "./tidy.ts";
import { type Estimate, usualLaunchShare } from "./timings.ts";

/** What is usual between a client and a Triton on one host. */
const USUAL = { transportMs: 0.5, handlingMs: 0.3, megabyteMs: 1, dispatchMs: 0.08, turnaroundMs: 0.05, spread: 0.03 };

/** Requests smaller than this, in megabytes, show nothing of the cost of bytes. */
const LEAST_MB = 0.05;

/** Where a fit starts for the share of the cost of bytes that requests cannot pay side by side. */
const SERIAL_SHARE = 1 / 3;

/**
 * Monitoring has one config, so this prior is often the answer and not only a start. On seven published networks (those of
 * docs/accuracy.md) more instances added from -6% to 50% at the smallest batch, a fifth on average, which this gives.
 */
const MEAN_LAUNCH_SHARE = 0.15;

/** Monitoring has neither percentiles nor a client's view, so it pins only what says that it does. */
const hasPoints = ({ data }: { data: CalibrationData }) => data.points.some(({ point }) => !point.monitored);
const OUTSIDE = "Monitoring does not see the time outside the server, so that of a client on the same host is taken";

const clientTimed = ({ data }: { data: CalibrationData }) => data.points.length > 0 && data.guesses.hasClientTimes;
const sharesGpu = ({ data }: { data: CalibrationData }) => showsGpuSharing(data);
const isLarge = ({ guesses }: CalibrationData) => guesses.requestMb >= LEAST_MB;
const lightSpread = ({ guesses }: CalibrationData) => guesses.spread ?? USUAL.spread;
const never = () => false;

/** One size of request cannot tell a constant from a cost of bytes. The constant varies far less between hosts. */
function megabyteMs(data: CalibrationData): number {
  const {
    transports: [{ outsideMs }],
    requestMb,
  } = data.guesses;
  if (!isLarge(data) || outsideMs === undefined || !Number.isFinite(requestMb)) return USUAL.megabyteMs;
  return Math.max(outsideMs - USUAL.transportMs, 0.1 * outsideMs, 0.01) / requestMb;
}

/** A parameter that is one field of the overheads, as it stands. */
function overhead(field: keyof Overheads, name: string = field): Pick<SharedParameter, "fields" | "write"> {
  return { fields: [field], write: ({ value }) => ({ overheads: { [field]: tidy(value(name)) } }) };
}

/** A parameter with a number for each protocol that was measured. */
function ofEachProtocol(name: string, fields: (value: number) => Transport): Pick<SharedParameter, "fields" | "write"> {
  const written = (values: (name: string) => number[], index: number) => fields(values(name)[index] ?? 0);
  return {
    fields: Object.keys(fields(0)),
    write: ({ data, values }) => ({
      overheads: {
        ...written(values, 0),
        ...(data.guesses.transports.length > 1 && { otherProtocol: written(values, 1) }),
      },
    }),
  };
}

/** The time outside the server's core that does not grow with a request's size. */
function constantMs(data: CalibrationData, { outsideMs = USUAL.transportMs }: TransportGuess): number {
  return isLarge(data) ? USUAL.transportMs : Math.max(outsideMs, 0.05);
}

function handlingMs(data: CalibrationData, transport: TransportGuess): number {
  return Math.min(USUAL.handlingMs, 0.7 * constantMs(data, transport));
}

function clientPipelines(data: CalibrationData): [string, ClientPipeline][] {
  return data.evidence.flatMap((one) => Object.entries(one.pipelines ?? {}));
}

const writeInfer = (subject: Valued<Estimate>) => ofModel(subject, { infer: inferPhase(subject) });
const largestTimed = ({ infer }: Estimate) => infer.at(-1)?.size ?? 1;
/** A quiet server never shows a batch, which is no reason to think that one would not pay. */
const mayGainFromBatches = ({ onGpu, basis, model }: Estimate) =>
  onGpu || (basis === "windows" && model.backend !== "python");
const likelyLaunchShare = ({ model, infer, basis }: Estimate) =>
  Math.min(usualLaunchShare(model, infer[0]?.ms ?? 0), basis === "windows" ? MEAN_LAUNCH_SHARE : 1);
const isTensorRt = ({ model, onGpu }: Estimate) => onGpu && model.backend === "tensorrt";
const copiesMuch = ({ onGpu, input, model: { backend, config } }: Estimate) =>
  onGpu &&
  backend !== "python" &&
  input !== 0 &&
  sumOf(config.input, (tensor) => tensorBytes(tensor) ?? 0) >= 1e6 * LEAST_MB;
/** The cores of an execution by the CPU gauge, where monitoring is all there is. */
function gaugedCores(subject: Subject<Estimate>): number | undefined {
  const { each, isBound } = subject.data.gauges.cores ?? {};
  if (each === undefined || !isMonitoredOnly(subject.data)) return undefined;
  return isBound || subject.model.onGpu ? Math.min(each, usualCores(subject)) : each;
}

const batches = ({ model }: Estimate) => model.config.max_batch_size > 0;

/** The parameters of each model. */
export const MODEL_PARAMETERS: Record<string, ModelParameter> = {
  spread: {
    meaning: "the standard deviation of the infer phase over its mean",
    unit: "share",
    prior: ({ data, model }) =>
      model.spread !== undefined
        ? factor(model.spread, 0.3)
        : model.onGpu
          ? factor(0.4 * lightSpread(data), 0.8, 0.4)
          : factor(lightSpread(data), 0.5, 0.3),
    // Runs cannot tell more than these apart.
    sharedBy: ({ model }) =>
      model.spread === undefined ? `${model.model.backend === "python"} ${model.onGpu}` : model.name,
    pinnedBy: "the percentiles of any point, or traces",
    isPinned: hasPoints,
    fields: [],
  },
  spreadMs: {
    meaning:
      "a standard deviation that does not grow with the batch: kernels keep their pace, and the host that launches them does not",
    unit: "ms",
    prior: ({ data, model }) =>
      model.onGpu && model.spread === undefined
        ? factor(0.9 * lightSpread(data) * (model.infer[0]?.ms ?? 0), 0.7, 0.3)
        : undefined,
    pinnedBy: "the percentiles at small batches beside those at large ones",
    isPinned: hasPoints,
    fields: [],
  },
  inferMs: {
    meaning: "the infer phase at each knot of its curve, with nothing else running",
    unit: "ms",
    prior: ({ model }) =>
      model.infer.map(({ ms, sigma }) => ({
        ...factor(ms, model.basis === "client" ? 0.8 : 0.6, 0.08),
        knownTo: sigma,
      })),
    pinnedBy: "batch_stats or windows from a run in which it waited for nothing, or else every figure of every point",
    isPinned: ({ isTimedAlone }) => !isTimedAlone,
    fields: ["infer"],
    write: writeInfer,
    origin: ({ model, isTimedAlone }) => (model.basis === "windows" ? "fitted" : isTimedAlone ? "measured" : undefined),
    questions({ model, isTimedAlone }) {
      const { name, infer } = model;
      const half = Math.ceil(infer.length / 2);
      if (isTimedAlone && model.basis !== "windows") return [];
      return [
        { reason: `the time of ${name} near batch ${infer[0]?.size}`, part: [0, half] },
        { reason: `the time of ${name} near batch ${largestTimed(model)}`, part: [half, infer.length] },
      ];
    },
    probe: "none",
  },
  fixedShare: {
    meaning: "with one batch size timed, the share of its time that does not grow with the batch",
    unit: "share",
    // A network on a GPU gains much from a batch; a Python model loops over its requests.
    prior: ({ model }) =>
      model.infer.length > 1 ? undefined : mayGainFromBatches(model) ? bounded(0.5, 0.3) : bounded(0.1, 0.2),
    pinnedBy: "a second batch size, which makes it needless",
    isPinned: never,
    fields: [],
    write: writeInfer,
    questions({ model, value }) {
      const [name, size, percent] = [model.name, largestTimed(model), Math.round(100 * value("fixedShare"))];
      const assumption = `"${name}" ran only batches of ${size}: ${percent}% of that time is taken not to grow with the batch`;
      return batches(model) ? [{ reason: `the time of ${name} at batches other than ${size}`, assumption }] : [];
    },
    probe: "batches",
  },
  slopeBeyond: {
    meaning: "how much more an item costs past the largest batch that was timed than just before it",
    unit: "share",
    // Monitoring sees sizes only through their means, which blurs where a curve bends.
    prior: ({ model }) =>
      model.infer.length > 1 && batches(model) ? bounded(0, model.basis === "windows" ? 0.35 : 0.2, -1, 1) : undefined,
    pinnedBy: "larger batches, which move the end of the curve",
    isPinned: never,
    fields: [],
    write: writeInfer,
    questions: ({ model }) => [{ reason: `the time of ${model.name} at batches above ${largestTimed(model)}` }],
    probe: "batches",
  },
  launch: {
    meaning: "the share of the smallest batch's time that is launching, which any batch spends off the device",
    unit: "share",
    prior: ({ model }) => (model.onGpu ? bounded(likelyLaunchShare(model), 0.2) : undefined),
    pinnedBy: "a run with two instances on one GPU, or a GPU gauge that follows the load",
    isPinned: (subject) => sharesGpu(subject) || subject.data.gauges.idleGpu !== undefined,
    fields: ["deviceShare"],
  },
  occupancy: {
    meaning: "how much of the device the rest takes, where kernels do not fill it",
    unit: "share",
    prior: ({ model }) => (model.onGpu ? bounded(0.97, 0.1) : undefined),
    pinnedBy: "a run with two instances on one GPU",
    isPinned: sharesGpu,
    fields: ["deviceShare"],
    write: (subject) => ofModel(subject, { deviceShare: deviceShare(subject) }),
    questions: ({ data, model: { name } }) => [
      {
        reason: `how instances of ${name} overlap on a GPU`,
        assumption: showsGpuSharing(data)
          ? undefined
          : `No run had two instances on a GPU, so how those of "${name}" overlap is assumed`,
        against: "launch",
      },
    ],
    probe: "instances",
  },
  launchMs: {
    meaning: "the host's time to launch an execution's kernels, which LibTorch before 22.08 reports as its infer phase",
    unit: "ms",
    prior: ({ model }) => (model.launchMs === undefined ? undefined : factor(model.launchMs, 0.2, 0.1)),
    pinnedBy: "that report or trtexec's enqueue time, taken as it is; but where instances contended, every point",
    isPinned: ({ model }) => model.isOnDefaultStream && model.placements.every(({ instances }) => instances > 1),
    fields: ["launchMs"],
    write: (subject) => ofModel(subject, { launchMs: tidy(subject.value("launchMs")) }),
    origin: (_, isFree) => (isFree ? undefined : "measured"),
  },
  inputScale: {
    meaning:
      "the input phase over the quickest that was reported, where the reports hold waiting, as TensorRT's do under load",
    unit: "factor",
    prior: ({ model }) => (model.copiesWaited && model.input !== 0 ? factor(1, 0.2, 0.08) : undefined),
    pinnedBy: "any point",
    isPinned: hasPoints,
    fields: ["input"],
    write(subject) {
      const at = curveFunction(subject.model.input);
      return ofModel(subject, { input: lineCurve({ base: 0, perItem: subject.value("inputScale") * at(1) }) });
    },
  },
  inputsConsumed: {
    meaning: "how far into its infer phase a TensorRT engine has read its inputs, which frees the instance",
    unit: "share",
    prior: ({ model }) => (isTensorRt(model) ? bounded(0.25, 0.3) : undefined),
    pinnedBy: "the queue time of a load that keeps every instance busy",
    isPinned: hasPoints,
    fields: ["inputsConsumed"],
    write: (subject) => ofModel(subject, { inputsConsumed: tidy(subject.value("inputsConsumed")) }),
  },
  cold: {
    meaning: "how much longer the smallest batch takes on an instance that had nothing to do",
    unit: "share",
    prior: ({ model }) => (isTensorRt(model) ? undefined : bounded(0, 0.1)),
    pinnedBy: "a light load beside one that keeps the instances busy",
    isPinned: ({ data, isTimedAlone }) => !isTimedAlone && data.points.length > 1 && !isMonitoredOnly(data),
    fields: ["coldMs"],
    write: (subject) => ofModel(subject, { coldMs: tidy(subject.value("cold") * (subject.model.infer[0]?.ms ?? 0)) }),
    isOptional: true,
  },
  cores: {
    meaning: "the cores that an execution keeps busy",
    unit: "cores",
    prior(subject) {
      const cores = gaugedCores(subject) ?? usualCores(subject);
      return bounded(cores, 0.7 * Math.max(0.1, cores), 0, Math.max(2, cores, usualCores(subject)));
    },
    pinnedBy: "a run with more busy instances than the host has cores, or the CPU gauge of monitoring",
    isPinned: ({ data, model, value, ranShortOfCores }) =>
      !model.onGpu && !isMonitoredOnly(data) && value("cores") > 0 && ranShortOfCores(),
    // None if it only waits, a little if it only wakes, part of one, one, or what its backend would take.
    choices: (subject) => (isMonitoredOnly(subject.data) ? [] : [...new Set([0, 0.1, 0.5, 1, usualCores(subject)])]),
    fields: ["cores"],
    write: (subject) => ofModel(subject, { cores: tidy(subject.value("cores")) }),
    origin: ({ value }, isFree) => (!isFree && value("cores") !== 1 ? "fitted" : undefined),
    questions: ({ model }) => [{ reason: `the cores that ${model.name} keeps busy` }],
    probe: "instances",
  },
};

/** The parameters of the server, its host and its clients. */
export const SHARED_PARAMETERS: Record<string, SharedParameter> = {
  handlingMs: {
    meaning: "the work of the client and the front end for a request of no size, there and back",
    unit: "ms",
    prior: ({ data }) => data.guesses.transports.map((one) => factor(handlingMs(data, one), 0.5, 0.3)),
    pinnedBy: "a load at which the cores or the front end's threads are the limit",
    isPinned: clientTimed,
    ...ofEachProtocol("handlingMs", (ms) => ({ requestMs: tidy(ms / 2), replyMs: tidy(ms / 2) })),
  },
  networkMs: {
    meaning: "the rest of that round trip, which is waiting",
    unit: "ms",
    prior: ({ data }) =>
      data.guesses.transports.map((one) =>
        factor(constantMs(data, one) - handlingMs(data, one), isLarge(data) ? 0.6 : 1, 0.4),
      ),
    pinnedBy: "the client's latency beside the server's",
    isPinned: clientTimed,
    ...ofEachProtocol("networkMs", (ms) => ({ networkMs: tidy(ms) })),
    questions: ({ data }) =>
      isMonitoredOnly(data) ? [{ reason: "the time outside the server", assumption: OUTSIDE }] : [],
  },
  linkMs: {
    meaning: "the cost of bytes that one request pays at a time, which spreads a batch's next requests out",
    unit: "ms/MB",
    prior: ({ data }) => (isLarge(data) ? factor(SERIAL_SHARE * megabyteMs(data), 1, 0.4) : undefined),
    pinnedBy: "the client's latency for large requests, at several loads",
    isPinned: clientTimed,
    fields: ["linkGbps"],
    write: ({ value }) => ({ host: { linkGbps: tidy(8 / value("linkMs")) } }),
  },
  megabyteMs: {
    meaning: "the cost of bytes that requests pay side by side",
    unit: "ms/MB",
    prior: ({ data }) => factor((isLarge(data) ? 1 - SERIAL_SHARE : 1) * megabyteMs(data), 1, 0.4),
    pinnedBy: "the client's latency for large requests",
    isPinned: (subject) => clientTimed(subject) && isLarge(subject.data),
    ...overhead("megabyteMs"),
    questions: ({ data }) => (isMonitoredOnly(data) && isLarge(data) ? [{ reason: "the time to send tensors" }] : []),
  },
  dispatchMs: {
    meaning: "for an idle instance to wake",
    unit: "ms",
    prior: ({ data }) => factor(data.guesses.dispatchMs ?? USUAL.dispatchMs, 0.5),
    pinnedBy: "the queue time at concurrency 1, which is taken as it is",
    isPinned: never,
    ...overhead("dispatchMs"),
    origin: ({ data }) => (data.guesses.dispatchMs === undefined ? undefined : "measured"),
  },
  responseMs: {
    meaning: "for an instance to hand over one response",
    unit: "ms",
    prior: () => factor(0.08, 1),
    pinnedBy: "throughput with busy instances, beside their compute time",
    isPinned: hasPoints,
    ...overhead("responseMs"),
  },
  stepMs: {
    meaning: "from one ensemble step's response to the next step's scheduler",
    unit: "ms",
    prior: () => factor(0.04, 1),
    pinnedBy: "an ensemble's latency beside its steps'",
    isPinned: ({ data }) =>
      hasPoints({ data }) &&
      data.evidence.some(({ repository }) =>
        [...repository.models.values()].some(({ backend }) => backend === "ensemble"),
      ),
    ...overhead("stepMs"),
    questions: ({ data }) =>
      data.evidence.some(({ scenario }) => scenario.rateLimit)
        ? [{ reason: "whether a step or the one before it gets a freed resource" }]
        : [],
  },
  turnaroundMs: {
    meaning: "a closed loop's pause between a reply and the next request",
    unit: "ms",
    prior: ({ data }) =>
      data.guesses.transports.map(({ turnaroundMs = 0 }) => factor(Math.max(turnaroundMs, USUAL.turnaroundMs), 0.7)),
    pinnedBy: "a closed loop's throughput beside its mean latency",
    isPinned: clientTimed,
    ...ofEachProtocol("turnaroundMs", (ms) => ({ turnaroundMs: tidy(ms) })),
  },
  overheadSpread: {
    meaning: "the standard deviation of each overhead over its mean",
    unit: "share",
    prior: () => factor(0.35, 0.25),
    pinnedBy: "the percentiles of a light load",
    isPinned: clientTimed,
    ...overhead("spread", "overheadSpread"),
  },
  copyGBps: {
    meaning: "the bandwidth between pinned memory and a GPU",
    unit: "GB/s",
    // What sixteen lanes of PCIe 3.0 carry. Those of 4.0 carry twice that, and a laptop's eight half.
    prior: ({ data }) => (data.models.some(copiesMuch) ? factor(12, 0.6, 0.4) : undefined),
    pinnedBy: "a run with large tensors and two instances on one GPU",
    isPinned: sharesGpu,
    fields: ["copyGBps"],
    write: ({ value }) => ({ host: { copyGBps: tidy(value("copyGBps")) } }),
  },
  gpuSwitchCost: {
    meaning: "what is added to device time when the GPU is already busy",
    unit: "share",
    prior: () => bounded(0, 0.1),
    pinnedBy: "a run with two instances on one GPU",
    isPinned: sharesGpu,
    fields: ["gpuSwitchCost"],
    write: ({ value }) => ({ host: { gpuSwitchCost: tidy(value("gpuSwitchCost")) } }),
    isOptional: true,
    questions: ({ data }) =>
      data.models.some(({ onGpu }) => onGpu) ? [{ reason: "the cost of switching on a GPU" }] : [],
    probe: "instances",
  },
  clientWork: {
    meaning: "a client's own work over its time by the clock, which includes any wait for a core",
    unit: "factor",
    prior: ({ data }) => (clientPipelines(data).length > 0 ? factor(1, 0.3, 0.08) : undefined),
    pinnedBy: "the latency of a client that works between its calls",
    isPinned: hasPoints,
    fields: [],
    write({ data, value }) {
      const [scale, spread] = [value("clientWork"), tidy(value("clientSpread"))];
      const scaled = (step: ClientPipeline["steps"][number]) => {
        if (!("work" in step)) return step;
        const at = curveFunction(phaseDetail(step.work).ms);
        return { work: { ms: lineCurve({ base: scale * at(0), perItem: scale * (at(1) - at(0)) }), spread } };
      };
      return {
        pipelines: Object.fromEntries(
          clientPipelines(data).map(([name, one]) => [name, { ...one, steps: one.steps.map(scaled) }]),
        ),
      };
    },
  },
  clientSpread: {
    meaning: "the standard deviation of a client's own work over its mean",
    unit: "share",
    prior: ({ data }) => (clientPipelines(data).length > 0 ? factor(0.2, 0.5, 0.3) : undefined),
    pinnedBy: "the percentiles of a client that works between its calls",
    isPinned: hasPoints,
    fields: [],
  },
};

/** What is chosen about the host, in order. */
export const HOST_CHOICES: HostChoice[] = [
  {
    meaning: "the host's cores, where they were not given and a run may have been short of them",
    options(data) {
      const mayRunShort = data.points.some(
        ({ evidence }) => instancesIn(data, evidence, ({ onGpu }) => Number(!onGpu)) > 1,
      );
      return data.host.cores === undefined && mayRunShort && !isMonitoredOnly(data)
        ? [{}, ...[1, 2, 3, 4, 6, 8].map((cores) => ({ cores }))]
        : [];
    },
    needsFit: false,
  },
  {
    meaning: "how executions share a GPU, in place of what follows from their backends",
    options(data) {
      const usual = sharingOf(data.models.filter(({ onGpu }) => onGpu).map(({ model }) => model.backend));
      const other: Host = { gpuSharing: usual === "turns" ? "interleaved" : "turns" };
      return showsGpuSharing(data) && data.host.gpuSharing === undefined ? [{ gpuSharing: usual }, other] : [];
    },
    needsFit: true,
  },
];
