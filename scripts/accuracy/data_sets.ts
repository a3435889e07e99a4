/** The published data sets, and how a seed draws the runs that calibration may see from each. */
import { join } from "node:path";
import { parseRepository, type Random, type Scenario } from "@tritonsim/core";
import { byLittlesLaw, type KnownRun, type Line, readLines, runsOf, scheduling, signature } from "./published.ts";

/** The runs to calibrate on, and those to predict. */
export interface Split {
  seen: KnownRun[];
  unseen: KnownRun[];
  changes?: Scenario;
}

/** One row of the table. */
export interface DataSet {
  name: string;
  /** Whether it is one model under many configs. Those rows are pooled, and scored on the config that they choose. */
  isSweep?: boolean;
  draw(folder: string, random: Random): Split;
}

const IMAGE = "TYPE_FP32 dims: [3, 224, 224]";
const CLASSES = "TYPE_FP32 dims: [1000]";
/** Stands in where a source gives no shape. */
const SMALL = "TYPE_FP32 dims: [1]";

function pick<T>(items: readonly T[], random: Random): T[] {
  const index = Math.floor(random.uniform() * items.length);
  return items.slice(index, index + 1);
}

function leavingOut(runs: KnownRun[], seen: KnownRun[]): Split {
  return { seen, unseen: runs.filter((run) => !seen.includes(run)) };
}

/** What the manual says to measure: a sweep that batches, and unless that leaves too few, one with another instance count. */
function twoConfigs(runs: KnownRun[], random: Random, model = runs[0]?.settings.model ?? ""): Split {
  const configOf = ({ repository }: KnownRun) => repository.models.get(model)?.config;
  const countOf = (run: KnownRun | undefined) => run && configOf(run)?.instance_group[0]?.count;
  const batches = (run: KnownRun) => configOf(run)?.dynamic_batching && (configOf(run)?.max_batch_size ?? 0) >= 4;
  const first = pick(
    runs.filter((run) => batches(run) && run.points.length >= 4),
    random,
  );
  const others = runs.filter((run) => runs.length > 3 && countOf(run) !== countOf(first[0]) && run.points.length >= 2);
  return leavingOut(runs, [...first, ...pick(others, random)]);
}

/** Leaves out levels with idle instances, which ran erratically, and those past 128. */
function isSteady(line: Line): boolean {
  const concurrency = line.number("concurrency") ?? 1;
  return concurrency >= (line.number("instances") ?? 1) && concurrency <= 128;
}

/** One model under many configs: the data set's folder, its backend and input, and the configs that count. */
type Sweep = [set: string, backend: string, dims: string, configs: RegExp];

function sweepRuns(folder: string, [set, backend, dims, configs]: Sweep, model = "net"): KnownRun[] {
  const lines = readLines(join(folder, set)).filter((line) => configs.test(line.config) && isSteady(line));
  const text = signature(backend, `TYPE_FP32 dims: [${dims}]`);
  // The one source that gives no max batch never filled one.
  const runs = runsOf(lines, (line) => ({ model, configs: { [model]: text + scheduling(line, 128) } }));
  return set.startsWith("titanrtx") ? runs.map(byLittlesLaw) : runs;
}

const RESNET: Sweep = ["titanrtx-resnet50-libtorch", "pytorch", "3, 224, 224", /^dyn_config_\d/];
const VGG: Sweep = ["titanrtx-vgg19-libtorch", "pytorch", "3, 224, 224", /^dyn_config_\d/];

const SWEEPS: Record<string, Sweep> = {
  "ResNet-50, LibTorch, TITAN RTX": RESNET,
  "VGG-19, LibTorch, TITAN RTX": VGG,
  "Text recognition, ONNX Runtime, A100": ["a100-textrec-onnx", "onnxruntime", "1, 32, 100", /./],
  "Text recognition, ONNX Runtime, unnamed GPU": [
    "unknowngpu-textrec-onnx",
    "onnxruntime",
    "1, 32, 100",
    /config_[013-7]$/,
  ],
  "Inception v3, TensorFlow": ["unknowngpu-inception-docs", "tensorflow", "299, 299, 3", /(nobatch|dynamic)$/],
  "ResNet-18, Python, RTX 3050": ["rtx3050-resnet18-python", "python", "3, 224, 224", /^resnet18/],
  "U-Net 34, LibTorch, RTX 3050 Ti": ["rtx3050ti-unet34-libtorch", "pytorch", "3, 768, 768", /./],
  "wav2vec, Python, GTX 1060": ["gtx1060-wav2vec-queue-delay", "python", "32000", /./],
};

function named(runs: KnownRun[], ...names: string[]): KnownRun[] {
  return runs.filter(({ name }) => names.includes(name));
}

function engineRuns(dataSet: string, input: string): KnownRun[] {
  return runsOf(readLines(dataSet), (line) => ({
    model: "engine",
    configs: { engine: signature("tensorrt", input) + scheduling(line) },
    sharedMemory: !line.config.endsWith("_online"),
  }));
}

/** Adds the mean batch sizes, which perf_analyzer prints but leaves out of its CSV. */
function withBatchSizes(run: KnownRun, counts: Line[]): KnownRun {
  const points = run.points.map((point) => {
    const own = counts.find((line) => line.config === run.name && line.number("concurrency") === point.concurrency);
    return { ...point, entry: { ...point.entry, meanBatchSize: own?.number("mean_batch") } };
  });
  return { ...run, points };
}

/** One instance alone, one level at which four instances have room, and one at which they have none. */
function yolov7(folder: string, random: Random): Split {
  const dataSet = join(folder, "rtx4090-yolo-tensorrt");
  const counts = readLines(dataSet, "batches.csv");
  const runs = named(engineRuns(dataSet, "TYPE_FP32 dims: [3, 640, 640]"), "yolov7_i1_b1", "yolov7_i4_b8");
  const levels = [1, ...pick([8, 16, 24], random), ...pick([32, 40, 48, 56, 64], random)];
  const only = (isSeen: boolean) =>
    runs.map((run) => ({
      ...run,
      points: run.points.filter(({ concurrency = 0 }) => concurrency <= 64 && levels.includes(concurrency) === isSeen),
    }));
  return { seen: only(true).map((run) => withBatchSizes(run, counts)), unseen: only(false) };
}

/** Two of the three client batch sizes, at one precision, on one GPU. */
function yolov4(folder: string, random: Random, gpus: number): Split {
  const runs = engineRuns(join(folder, "rtx2080ti-yolov4-tensorrt"), "TYPE_FP32 dims: [3, 608, 608]");
  const [precision] = pick(["fp16", "fp32"], random);
  const on = (count: number) => runs.filter(({ name }) => name.startsWith(`${count}gpu_${precision}`));
  const { seen: left, unseen: seen } = leavingOut(on(1), pick(on(1), random));
  return { seen, unseen: gpus === 1 ? left : on(gpus), changes: { host: { gpus } } };
}

/** On one of four GPUs: single requests through shared memory, to predict merged ones over HTTP. */
function fusionTransformer(folder: string, random: Random): Split {
  const runs = engineRuns(join(folder, "multigpu-tft-tensorrt"), SMALL).map(byLittlesLaw);
  const [gpu] = pick(["t4", "v100", "a30", "a100"], random);
  return { seen: named(runs, `${gpu}_offline`), unseen: named(runs, `${gpu}_online`) };
}

/** The default config, and one of the others that have a whole sweep. */
function besideDefault(runs: KnownRun[], random: Random): Split {
  const swept = runs.filter(({ name, points }) => name !== "config_default" && points.length >= 4);
  return leavingOut(runs, [...named(runs, "config_default"), ...pick(swept, random)]);
}

/** The config of each stage that a line was measured under. `signatures` is by the stage's name. */
function stageConfigs(stages: Line[], { config }: Line, signatures: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(signatures).flatMap(([name, text]) =>
      stages
        .filter((stage) => stage.config === config && stage.text("stage") === name)
        .map((stage) => [name, text + scheduling(stage)]),
    ),
  );
}

function ensemble(folder: string, random: Random): Split {
  const dataSet = join(folder, "titanrtx-ensemble-preprocess-resnet50");
  const stages = readLines(dataSet, "stages.csv");
  const file = "TYPE_UINT8 dims: [1005970]";
  const signatures = {
    preprocess: signature("python", file, IMAGE),
    resnet50_trt: signature("tensorrt", IMAGE, CLASSES),
  };
  const step = (model: string, from: string, to: string) =>
    `step { model_name: "${model}" model_version: -1 input_map { key: "IN" value: "${from}" } output_map { key: "OUT" value: "${to}" } }`;
  const runs = runsOf(readLines(dataSet).filter(isSteady), (line) => ({
    model: "pipeline",
    configs: {
      ...stageConfigs(stages, line, signatures),
      pipeline: `platform: "ensemble" max_batch_size: ${line.text("max_batch_size")}
        input { name: "IN" data_type: ${file} } output { name: "OUT" data_type: ${CLASSES} }
        ensemble_scheduling { ${step("preprocess", "IN", "image")} ${step("resnet50_trt", "image", "OUT")} }`,
    },
  }));
  return besideDefault(runs, random);
}

/** The source has no figure of any callee, and calibration simulates no call without one, so only the caller is built. */
function bls(folder: string, random: Random): Split {
  const dataSet = join(folder, "titanrtx-bls-facedetect");
  const stages = readLines(dataSet, "stages.csv");
  const runs = runsOf(readLines(dataSet), (line) => ({
    model: "FaceDetectionBLS",
    configs: stageConfigs(stages, line, { FaceDetectionBLS: signature("python", SMALL) }),
    sharedMemory: true,
  }));
  return besideDefault(runs, random);
}

/** Each model is calibrated alone, on another card of the same type. The pairs of 2023 ran on faster software. */
function colocated(folder: string, random: Random): Split {
  const seen = Object.entries({ resnet50: RESNET, vgg19: VGG }).flatMap(
    ([model, sweep]) => twoConfigs(sweepRuns(folder, sweep, model), random).seen,
  );
  const lines = readLines(join(folder, "titanrtx-resnet50-vgg19-colocated")).filter(({ config }) =>
    /^run2022_pair/.test(config),
  );
  const runs = runsOf(lines, (line) => {
    const model = line.config.replace(/.*_/, "");
    return { model, configs: { [model]: signature("pytorch", IMAGE, CLASSES) + scheduling(line) } };
  });
  const unseen = runs.map((run) => {
    const pair = runs.filter(({ name }) => name.split("_")[1] === run.name.split("_")[1]);
    const beside = pair
      .filter((other) => other !== run)
      .map(({ settings, points }) => ({ model: settings.model, concurrency: points[0]?.concurrency }));
    const repository = parseRepository(pair.flatMap((one) => one.repository.sources));
    return { ...run, repository, points: run.points.map((point) => ({ ...point, beside })) };
  });
  return { seen, unseen };
}

/** In the order of the table. */
export const DATA_SETS: DataSet[] = [
  ...Object.entries(SWEEPS).map(
    ([name, sweep]): DataSet => ({
      name,
      isSweep: true,
      draw: (folder, random) => twoConfigs(sweepRuns(folder, sweep), random),
    }),
  ),
  { name: "YOLOv7, TensorRT, RTX 4090", draw: yolov7 },
  { name: "YOLOv4, TensorRT: another client batch", draw: (folder, random) => yolov4(folder, random, 1) },
  { name: "YOLOv4, TensorRT: a second GPU", draw: (folder, random) => yolov4(folder, random, 2) },
  { name: "TFT, TensorRT: HTTP, from shared memory", draw: fusionTransformer },
  { name: "Ensemble of Python and TensorRT", draw: ensemble },
  { name: "BLS, as one model", draw: bls },
  { name: "ResNet-50 beside VGG-19", draw: colocated },
];
