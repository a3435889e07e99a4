/** Turns a published data set into runs. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  InputError,
  type MeasuredPoint,
  parseRepository,
  type Run,
  type RunSettings,
  readTable,
} from "@tritonsim/core";

/** One line of a data set's table. An empty cell is unknown. */
export interface Line {
  config: string;
  text: (column: string) => string;
  number: (column: string) => number | undefined;
}

/** Reads a table whose lines each belong to a config. */
export function readLines(dataSet: string, name = "points.csv"): Line[] {
  const path = join(dataSet, name);
  const table = existsSync(path) ? readTable({ path, text: readFileSync(path, "utf8") }, [["config"]]) : undefined;
  if (!table)
    throw new InputError("Cannot find this table", "Lay the folder out as in docs/accuracy.md", { file: path });
  return table.rows.map((row) => ({
    config: table.text(row, table.column("config")),
    text: (column) => table.text(row, table.column(column)),
    number: (column) => table.number(row, table.column(column)),
  }));
}

/** The part of a config that the data sets vary. */
export function scheduling(line: Line, maxBatch = line.number("client_batch")): string {
  const preferred = line.text("preferred_batch_size").replaceAll(" ", ", ");
  const delayUs = line.number("max_queue_delay_us") ?? 0;
  return [
    `max_batch_size: ${line.number("max_batch_size") ?? maxBatch}`,
    `instance_group { count: ${line.number("instances") ?? 1} kind: ${line.text("kind") || "KIND_GPU"} }`,
    line.text("dynamic_batching") === "true"
      ? `dynamic_batching { preferred_batch_size: [${preferred}] max_queue_delay_microseconds: ${delayUs} }`
      : "",
  ].join("\n");
}

/** The part of a config that they do not: the backend, one input and one output. */
export function signature(backend: string, input: string, output = "TYPE_FP32 dims: [1]"): string {
  return `backend: "${backend}" input { name: "IN" data_type: ${input} } output { name: "OUT" data_type: ${output} }\n`;
}

function pointOf(line: Line): MeasuredPoint {
  const [inputMs, inferMs, outputMs] = ["input", "infer", "output"].map((phase) => line.number(`compute_${phase}_ms`));
  const [mean, p50, p90, p95, p99] = ["avg", "p50", "p90", "p95", "p99"].map((of) => line.number(`latency_${of}_ms`));
  const computeMs = inferMs === undefined ? undefined : (inputMs ?? 0) + inferMs + (outputMs ?? 0);
  return {
    concurrency: line.number("concurrency"),
    throughput: line.number("throughput") ?? Number.NaN,
    latencyMs: { mean, p50, p90, p95, p99 },
    entry: computeMs ? { queueMs: line.number("queue_ms"), inputMs, inferMs, outputMs, computeMs } : undefined,
    models: new Map(),
  };
}

/** A run whose configs and entry model are known. */
export type KnownRun = Run & Required<Pick<Run, "repository">> & { settings: { model: string } };

/** One run for each config and client batch size. `describe` gives the configs' text, and how the load was made. */
export function runsOf(
  lines: Line[],
  describe: (line: Line) => RunSettings & { model: string; configs: Record<string, string> },
): KnownRun[] {
  const runs = new Map<string, KnownRun>();
  for (const line of lines) {
    const batchSize = line.number("client_batch");
    const key = `${line.config} ${batchSize}`;
    const { configs, ...settings } = describe(line);
    const run: KnownRun = runs.get(key) ?? {
      name: line.config,
      repository: parseRepository(configs),
      settings: { ...settings, batchSize },
      points: [],
      totals: new Map(),
      warnings: [],
    };
    run.points.push(pointOf(line));
    runs.set(key, run);
  }
  return [...runs.values()];
}

/** For a source that undercounts long requests: throughput as Little's law gives it from the mean latency. */
export function byLittlesLaw(run: KnownRun): KnownRun {
  const points = run.points.map((point) => ({
    ...point,
    throughput:
      (1000 * (point.concurrency ?? 1) * (run.settings.batchSize ?? 1)) / (point.latencyMs.mean ?? Number.NaN),
  }));
  return { ...run, points };
}
