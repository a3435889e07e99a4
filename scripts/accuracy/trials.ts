/** What is calibrated on, and what is predicted, in each data set. */
import { join } from "node:path";
import { calibrate } from "@tritonsim/analysis/calibrate";
import { type Host, overrideCosts, type Profile, parseRepository } from "@tritonsim/core";
import { simulate } from "@tritonsim/simulator";
import { byLittlesLaw, type KnownRun, type Line, readLines, runsOf, scheduling, signature } from "./published.ts";
import type { Pair } from "./score.ts";

/** Gives rows of the table, by name, from the folder that holds the data sets. */
type Trial = (folder: string) => Record<string, Pair[]>;

const IMAGE = "TYPE_FP32 dims: [3, 224, 224]";
const CLASSES = "TYPE_FP32 dims: [1000]";
/** Stands in where a source gives no shape. */
const SMALL = "TYPE_FP32 dims: [1]";

function predict(profile: Profile, runs: KnownRun[], host?: Host): Pair[] {
  return runs.flatMap(({ name, repository, settings: { model, batchSize, sharedMemory }, points }) =>
    points.flatMap((measured) => {
      const { concurrency } = measured;
      return simulate(repository, profile, { model, batchSize, sharedMemory, concurrency, host }).points.map(
        (predicted) => ({ label: `${name} at ${concurrency}`, measured, predicted }),
      );
    }),
  );
}

function named(runs: KnownRun[], ...names: string[]): KnownRun[] {
  return runs.filter(({ name }) => names.includes(name));
}

function predictOthers(runs: KnownRun[], ...calibrateOn: string[]): Pair[] {
  const seen = named(runs, ...calibrateOn);
  const others = runs.filter((run) => !seen.includes(run));
  return predict(calibrate(seen).profile, others);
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

const yolov7: Trial = (folder) => {
  const dataSet = join(folder, "rtx4090-yolo-tensorrt");
  const runs = named(engineRuns(dataSet, "TYPE_FP32 dims: [3, 640, 640]"), "yolov7_i1_b1", "yolov7_i4_b8");
  const lowest = runs.map((run) => ({ ...run, points: run.points.slice(0, 1) }));
  const rest = runs.map((run) => ({ ...run, points: run.points.slice(1) }));
  const counted = lowest.map((run) => withBatchSizes(run, readLines(dataSet, "batches.csv")));
  return {
    "YOLOv7, from one point": predictOthers(runs, "yolov7_i1_b1"),
    "YOLOv7, from two": predict(calibrate(lowest).profile, rest),
    "YOLOv7, from two with batch sizes": predict(calibrate(counted).profile, rest),
  };
};

const yolov4: Trial = (folder) => {
  const runs = engineRuns(join(folder, "rtx2080ti-yolov4-tensorrt"), "TYPE_FP32 dims: [3, 608, 608]");
  const results = ["fp16", "fp32"].map((precision) => {
    const of = (gpus: number, ...sizes: number[]) =>
      named(runs, ...sizes.map((size) => `${gpus}gpu_${precision}_b${size}`));
    const { profile } = calibrate(of(1, 1, 8));
    return { one: predict(profile, of(1, 4)), two: predict(profile, of(2, 1, 4, 8), { gpus: 2 }) };
  });
  return {
    "YOLOv4, another batch size": results.flatMap(({ one }) => one),
    "YOLOv4, a second GPU": results.flatMap(({ two }) => two),
  };
};

const fusionTransformer: Trial = (folder) => {
  const runs = engineRuns(join(folder, "multigpu-tft-tensorrt"), SMALL).map(byLittlesLaw);
  return Object.fromEntries(
    ["T4", "V100", "A30", "A100"].map((gpu) => {
      const [offline, online] = [`${gpu.toLowerCase()}_offline`, `${gpu.toLowerCase()}_online`];
      return [`TFT, ${gpu}`, predictOthers(named(runs, offline, online), offline)];
    }),
  );
};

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

const ensemble: Trial = (folder) => {
  const dataSet = join(folder, "titanrtx-ensemble-preprocess-resnet50");
  const stages = readLines(dataSet, "stages.csv");
  const file = "TYPE_UINT8 dims: [1005970]";
  const signatures = {
    preprocess: signature("python", file, IMAGE),
    resnet50_trt: signature("tensorrt", IMAGE, CLASSES),
  };
  const step = (model: string, from: string, to: string) =>
    `step { model_name: "${model}" model_version: -1 input_map { key: "IN" value: "${from}" } output_map { key: "OUT" value: "${to}" } }`;
  const runs = runsOf(readLines(dataSet), (line) => ({
    model: "pipeline",
    configs: {
      ...stageConfigs(stages, line, signatures),
      pipeline: `platform: "ensemble" max_batch_size: ${line.text("max_batch_size")}
        input { name: "IN" data_type: ${file} } output { name: "OUT" data_type: ${CLASSES} }
        ensemble_scheduling { ${step("preprocess", "IN", "image")} ${step("resnet50_trt", "image", "OUT")} }`,
    },
  }));
  return { Ensemble: predictOthers(runs, "config_default", "config_23") };
};

/** The source has no figure of any callee, and calibration simulates no call without one, so only the caller is built. */
const bls: Trial = (folder) => {
  const dataSet = join(folder, "titanrtx-bls-facedetect");
  const stages = readLines(dataSet, "stages.csv");
  const runs = runsOf(readLines(dataSet), (line) => ({
    model: "FaceDetectionBLS",
    configs: stageConfigs(stages, line, { FaceDetectionBLS: signature("python", SMALL) }),
    sharedMemory: true,
  }));
  return { "BLS, as one model": predictOthers(runs, "config_default", "config_6") };
};

function classifierRuns(lines: Line[], modelOf: (line: Line) => string): KnownRun[] {
  return runsOf(lines, (line) => ({
    model: modelOf(line),
    configs: { [modelOf(line)]: signature("pytorch", IMAGE, CLASSES) + scheduling(line) },
  }));
}

/** Leaves out levels with idle instances, which ran erratically, and those past 128, as docs/accuracy.md does. */
function isSteady(line: Line): boolean {
  const concurrency = line.number("concurrency") ?? 1;
  return concurrency >= (line.number("instances") ?? 1) && concurrency <= 128;
}

function soloProfile(folder: string, model: string, ...calibrateOn: string[]): Profile {
  const lines = readLines(join(folder, `titanrtx-${model}-libtorch`));
  const runs = classifierRuns(
    lines.filter((line) => calibrateOn.includes(line.config) && isSteady(line)),
    () => model,
  );
  return calibrate(runs.map(byLittlesLaw)).profile;
}

/** The two profiles' models and doubts, with the second's host and overheads. */
function merged(first: Profile, second: Profile): Profile {
  const alternatives = [first, second].flatMap(({ uncertainty }) => uncertainty?.alternatives ?? []);
  return {
    ...overrideCosts(first, second),
    uncertainty: { ...second.uncertainty, alternatives },
    runs: [...(first.runs ?? []), ...(second.runs ?? [])],
  };
}

/** Each model had a closed loop of its own. The nearest load is one loop of them all, mixed in proportion. */
const colocated: Trial = (folder) => {
  const profile = merged(
    soloProfile(folder, "resnet50", "dyn_config_5", "dyn_config_10"),
    soloProfile(folder, "vgg19", "dyn_config_5", "dyn_config_9"),
  );
  const runs = classifierRuns(readLines(join(folder, "titanrtx-resnet50-vgg19-colocated")), ({ config }) =>
    config.replace(/.*_/, ""),
  );
  const together: Pair[] = [];
  const apart: Pair[] = [];
  // The pairs of 2023 ran on faster software than the solo runs.
  for (const label of new Set(runs.flatMap(({ name }) => /^run2022_pair\d+_/.exec(name) ?? []))) {
    const own = runs.filter(({ name }) => name.startsWith(label));
    const loops = own.flatMap(({ settings: { model }, points }) => points.map((measured) => ({ model, measured })));
    const mix = loops.map(({ model, measured }) => ({ model, weight: measured.concurrency ?? 1 }));
    const repository = parseRepository(own.flatMap((run) => run.repository.sources));
    const concurrency = mix.reduce((sum, { weight }) => sum + weight, 0);
    const throughput = loops.reduce((sum, { measured }) => sum + measured.throughput, 0);
    for (const point of simulate(repository, profile, { mix, concurrency }).points) {
      together.push({ label: `${label}both`, measured: { throughput, latencyMs: {} }, predicted: point });
      for (const { model, measured } of loops) {
        const predicted = point.kinds?.find((kind) => kind.model === model);
        if (predicted) apart.push({ label: `${label}${model} at ${measured.concurrency}`, measured, predicted });
      }
    }
  }
  return { "Two models, their sum": together, "Two models, each": apart };
};

/** In the order of the table. */
export const TRIALS = [yolov7, yolov4, fusionTransformer, ensemble, bls, colocated];
