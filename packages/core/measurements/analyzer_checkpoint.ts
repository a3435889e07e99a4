/** Model Analyzer's checkpoint: its Python objects as JSON, with every variant's whole config and measurements. */
import * as z from "zod/mini";
import { definedFields, groupBy } from "../collections.ts";
import type { TextFile } from "../tables/mod.ts";
import { ensembleVariant, modelOfVariant, variantLabel } from "./analyzer_csv.ts";
import { perfAnalyzerSettings } from "./command_line.ts";
import { checkJson, type Found, readEach } from "./json.ts";
import { clientOf, completeModel, loadName, makeRun, type Reading, ratio, type Sweep } from "./reading.ts";
import type { GpuMeasurement, MeasuredPoint } from "./run.ts";

function checkpointSchema() {
  const byName = <T>(value: z.ZodMiniType<T>) => z.record(z.string(), value);
  const records = z.array(z.tuple([z.string(), z.object({ _value: z.number().check(z.gte(0)) })]));
  const level = z.nullish(z.union([z.number().check(z.gte(0)), z.string()]));
  const config = z.looseObject({ name: z.string() });
  const variant = z.object({ model_config: config, variant_name: z.string() });
  const model = z.object({
    _model_name: z.string(),
    _model_config_variant: z.optional(variant),
    _composing_config_variants: z._default(z.array(variant), []),
    // Before variants had a type of their own, a config's name was the variant's.
    _model_config: z.optional(config),
    _composing_configs: z._default(z.array(config), []),
  });
  const measurement = z.object({
    _gpu_data: z._default(byName(records), {}),
    _model_config_measurements: z.array(
      z.object({
        _model_specific_pa_params: z.object({
          "batch-size": level,
          "concurrency-range": level,
          "request-rate-range": level,
        }),
        _non_gpu_data: records,
      }),
    ),
  });
  const result = z.tuple([z.object({ _model_run_configs: z.array(model) }), byName(measurement)]);
  return z.object({
    "ResultManager.results": z.object({ _results: byName(byName(result)) }),
    "ResultManager.server_only_data": z.nullish(byName(records)),
  });
}

type Checkpoint = z.infer<ReturnType<typeof checkpointSchema>>;
type Result = Checkpoint["ResultManager.results"]["_results"][string][string];
type Model = Result[0]["_model_run_configs"][number];
type Measurement = Result[1][string];
type Records = [string, { _value: number }][];

function figuresOf(records: Records): Map<string, number> {
  return new Map(records.map(([tag, { _value }]) => [tag, _value]));
}

function gpusOf(data: Record<string, Records>): GpuMeasurement[] | undefined {
  const gpus = Object.entries(data).map(([id, records]) => {
    const figures = figuresOf(records);
    const [used, free] = [figures.get("gpu_used_memory"), figures.get("gpu_free_memory")];
    return definedFields({
      id,
      utilization: ratio(figures.get("gpu_utilization"), 100),
      memoryUsedBytes: used === undefined ? undefined : Math.round(used * 1e6),
      memoryTotalBytes: used === undefined || free === undefined ? undefined : Math.round((used + free) * 1e6),
    });
  });
  return gpus.length > 0 ? gpus : undefined;
}

/** What perf_analyzer sent to one of the models that were profiled together. */
function sentTo(measurement: Measurement, index: number) {
  const parameter = (name: "batch-size" | "concurrency-range" | "request-rate-range") =>
    Number(measurement._model_config_measurements[index]?._model_specific_pa_params[name]) || undefined;
  const requestRate = parameter("request-rate-range");
  const load = requestRate ? { requestRate } : { concurrency: parameter("concurrency-range") };
  return { load, batchSize: parameter("batch-size") };
}

function besideOf(models: Model[], measurement: Measurement, own: number): MeasuredPoint["beside"] {
  const clients = models.flatMap(({ _model_name: model }, index) => {
    const { load, batchSize } = sentTo(measurement, index);
    return index === own ? [] : clientOf({ model, batchSize }, load);
  });
  return models.length > 1 && clients.length === models.length - 1 ? clients : undefined;
}

function levelOf(models: Model[], measurement: Measurement, index: number, leaveOut: (load: string) => void) {
  const figures = figuresOf(measurement._model_config_measurements[index]?._non_gpu_data ?? []);
  const { load, batchSize } = sentTo(measurement, index);
  const throughput = figures.get("perf_throughput");
  if (throughput === undefined) {
    leaveOut(loadName(load));
    return [];
  }
  const latency = (name: string) => figures.get(`perf_latency_${name}`);
  const server = (name: string) => figures.get(`perf_server_${name}`);
  const point: MeasuredPoint = {
    ...load,
    beside: besideOf(models, measurement, index),
    throughput,
    latencyMs: definedFields({ mean: latency("avg"), p90: latency("p90"), p95: latency("p95"), p99: latency("p99") }),
    entry: completeModel({
      queueMs: server("queue"),
      inputMs: server("compute_input"),
      inferMs: server("compute_infer"),
      outputMs: server("compute_output"),
    }),
    models: new Map(),
    gpus: gpusOf(measurement._gpu_data),
  };
  return [{ batchSize, point }];
}

/** The model's variant, then those of its composing models, each with its config under the model's real name. */
function variantsOf(model: Model): { name: string; model: string; config: object }[] {
  const older = [model._model_config ?? [], ...model._composing_configs].flat();
  const newer = [model._model_config_variant ?? [], ...model._composing_config_variants].flat();
  return [...newer, ...older.map((config) => ({ model_config: config, variant_name: config.name }))].map(
    ({ model_config: config, variant_name: name }) => {
      const real = modelOfVariant(config.name);
      return { name, model: real, config: { ...config, name: real } };
    },
  );
}

function sweepsOf(path: string, [{ _model_run_configs: models }, measurements]: Result, warnings: string[]): Sweep[] {
  const variants = models.map(variantsOf);
  const configs = new Map(variants.flat().map(({ model, config }) => [model, config]));
  const names = variants.map(([own, ...steps]) =>
    ensembleVariant(
      own?.name ?? "",
      steps.map(({ name }) => name),
    ),
  );
  return models.flatMap(({ _model_name: model }, index) => {
    const others = models.filter((_, other) => other !== index).map((other) => other._model_name);
    const beside = others.length > 0 ? ` beside ${names.filter((_, other) => other !== index).join(" and ")}` : "";
    const leaveOut = (load: string) => warnings.push(`${path}: ${names[index]} has no throughput at ${load}`);
    const levels = Object.entries(measurements).flatMap(([command, one]) =>
      levelOf(models, one, index, leaveOut).map((level) => ({ ...level, command })),
    );
    if (Object.keys(measurements).length === 0) leaveOut("any load");
    const labelled = groupBy(levels, ({ batchSize }) => variantLabel(`${names[index]}${beside}`, batchSize));
    return [...labelled].map(([label, group]): Sweep => {
      // A measurement's key is its variant's name and the arguments of perf_analyzer.
      const { command: _, ...flags } = perfAnalyzerSettings(group[0]?.command ?? "");
      const run = makeRun(path, {
        settings: definedFields({ ...(beside ? {} : flags), model, batchSize: group[0]?.batchSize }),
        points: group.map(({ point }) => point),
        sharedWith: beside ? others : undefined,
      });
      return { source: "checkpoint", label, run, configs };
    });
  });
}

function readOne(found: Found): Reading {
  const checkpoint = checkJson(found, checkpointSchema(), "the checkpoint");
  const results = Object.values(checkpoint["ResultManager.results"]._results).flatMap((all) => Object.values(all));
  const warnings: string[] = [];
  const sweeps = results.flatMap((result) => sweepsOf(found.file.path, result, warnings));
  if (sweeps.length === 0) return { empty: ["the checkpoint was saved before any measurement"] };
  return { sweeps, idleGpus: gpusOf(checkpoint["ResultManager.server_only_data"] ?? {}), warnings };
}

/** Reads a checkpoint, or returns undefined if this is not one. */
export function readCheckpoint(file: TextFile): Reading | undefined {
  return file.text.includes('"ResultManager.results"') ? readEach(file, /\{/g, readOne) : undefined;
}
