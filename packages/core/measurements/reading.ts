/** What a reader finds in one file, before the files that belong together are merged, and helpers to build it. */
import { definedFields } from "../collections.ts";
import type { SideBySideClient } from "../scenario/mod.ts";
import type { Counters } from "./counters.ts";
import type { Monitoring } from "./monitoring/mod.ts";
import type {
  GpuMeasurement,
  Latency,
  MeasuredPoint,
  ModelMeasurement,
  Run,
  RunSettings,
  TracedRequest,
} from "./run.ts";

/** Where two sources give the same figure, the earlier in this list is the more exact. */
export const SOURCES = ["run file", "checkpoint", "csv", "printout", "profile export"] as const;

/** The load levels that one source reports for one set-up. */
export interface Sweep {
  source: (typeof SOURCES)[number];
  /** Tells apart the set-ups of one file. */
  label?: string;
  run: Run;
  /** Whole configs in JSON form, by model, as a checkpoint has them. */
  configs?: Map<string, unknown>;
  /** The little that Model Analyzer's tables say of each config. */
  variants?: Variant[];
}

/** How Model Analyzer changed one model. */
export interface Variant {
  model: string;
  /** False for the config as the user wrote it. */
  changed: boolean;
  /** Counts are over all GPUs. Empty where the table does not tell. */
  groups: { count: number; kind: string }[];
  maxBatchSize: number | undefined;
  /** The dynamic batcher's preferred sizes, or false if it is off. Only the tables of 2021 tell. */
  preferred: number[] | false | undefined;
}

/** An engine at one batch size. */
export interface EngineTiming {
  run: Run;
  /** Whether executions overlapped, so that their times are shares of the device's. */
  shared: boolean;
}

/** Every field is optional: a reader sets those that its format has. */
export interface Reading {
  sweeps?: Sweep[];
  /** One of perf_analyzer's per-model files, under its versioned name, and the name of the main file that it was written beside. */
  step?: { model: string; mainFile: string | undefined; points: MeasuredPoint[] };
  /** Model Analyzer's GPU figures, which have no throughput of their own. */
  gpuLevels?: GpuLevel[];
  counters?: Counters[];
  traces?: TracedRequest[];
  monitoring?: Monitoring;
  engines?: EngineTiming[];
  /** Read once, at a moment that the file does not give. */
  gauges?: Pick<Run, "gpus" | "cpuUtilization">;
  idleGpus?: GpuMeasurement[];
  /** What an echoed `tritonserver` command tells. */
  server?: RunSettings;
  /** Why a file of a known kind has nothing to give, and what to do if measuring again will not help. */
  empty?: [reason: string, fix?: string];
  /** What was met and left out, or changed. */
  warnings?: string[];
}

/** What several parts of one file hold between them. A part that holds nothing is named in a warning. */
export function joinReadings(path: string, parts: Reading[]): Reading | undefined {
  if (parts.length < 2) return parts[0];
  const all = <T>(read: (part: Reading) => T[] | undefined) =>
    parts.some(read) ? parts.flatMap((part) => read(part) ?? []) : undefined;
  const joined: Reading = Object.assign({}, ...parts.map(definedFields));
  const hasFigures = parts.some(({ empty, server }) => !empty && !server);
  const lost = hasFigures ? parts.flatMap(({ empty }) => (empty ? `${path}: in one part, ${empty[0]}` : [])) : [];
  return {
    ...joined,
    sweeps: all(({ sweeps }) => sweeps),
    gpuLevels: all(({ gpuLevels }) => gpuLevels),
    counters: all(({ counters }) => counters),
    engines: all(({ engines }) => engines),
    empty: hasFigures ? undefined : joined.empty,
    warnings: [...(all(({ warnings }) => warnings) ?? []), ...lost],
  };
}

export type Load = Pick<MeasuredPoint, "concurrency" | "requestRate">;

export interface GpuLevel extends Load {
  label: string;
  settings: RunSettings;
  gpu: GpuMeasurement;
}

/** The figures of {@link Latency} that are percentiles. */
export const PERCENTILES = ["p50", "p90", "p95", "p99"] as const satisfies (keyof Latency)[];

/** `dividend / divisor`, where both are known and the result is a number. */
export function ratio(dividend: number | undefined, divisor: number | undefined): number | undefined {
  const result = (dividend ?? Number.NaN) / (divisor ?? Number.NaN);
  return Number.isFinite(result) ? result : undefined;
}

/** The sum, if every term is known. */
export function sumOfAll(terms: (number | undefined)[]): number | undefined {
  const sum = terms.reduce((total: number, term) => total + (term ?? Number.NaN), 0);
  return Number.isFinite(sum) ? Number(sum.toPrecision(12)) : undefined;
}

/** Adds the figures that follow from the others. */
export function completeModel(model: ModelMeasurement): ModelMeasurement {
  return definedFields({
    ...model,
    computeMs: model.computeMs ?? sumOfAll([model.inputMs, model.inferMs, model.outputMs]),
    meanBatchSize: model.meanBatchSize ?? ratio(model.inferences, model.executions),
  });
}

/** Some models' figures, each with its requests counted against the entry model's. */
export function perEntry(models: Map<string, ModelMeasurement>, entry: ModelMeasurement | undefined) {
  const counted = (own: ModelMeasurement) => ({ ...own, requestsPerEntry: ratio(own.requests, entry?.requests) });
  return new Map([...models].map(([name, own]) => [name, definedFields<ModelMeasurement>(counted(own))]));
}

/** A run with nothing but what is given. Its points are put in order of load. */
export function makeRun(name: string, fields: Partial<Run> = {}): Run {
  const level = (point: Load) => point.concurrency ?? point.requestRate ?? 0;
  const points = (fields.points ?? []).map(definedFields).sort((a, b) => level(a) - level(b));
  return { name, settings: {}, totals: new Map(), warnings: [], ...definedFields(fields), points };
}

/** One of the models that were under load together, as a client of the others' runs. Absent if its load is unknown. */
export function clientOf(
  { model, batchSize = 1 }: RunSettings,
  { concurrency, requestRate }: Load,
): SideBySideClient[] {
  return (concurrency ?? requestRate) ? [definedFields({ model, batchSize, concurrency, requestRate })] : [];
}

/** Equal for the same load, and fit for a message. */
export function loadName({ concurrency, requestRate }: Load): string {
  if (concurrency !== undefined) return `concurrency ${concurrency}`;
  return requestRate === undefined ? "an unknown load" : `${requestRate} requests/s`;
}

/** Whether some load appears twice. */
export function hasRepeats(points: Load[]): boolean {
  return new Set(points.map(loadName)).size < points.length;
}

/** The warning for a file that does not say how many items its requests held. */
export function unknownBatchSize(name: string): string {
  return `${name}: it does not give the batch size, so 1 is assumed; pass \`batchSize\` if it was another`;
}
