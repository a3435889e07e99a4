/** Model Analyzer's three tables (`result_table_manager.py`). Their columns can be configured; times are in ms. */

import { definedFields, groupBy } from "../collections.ts";
import type { Row, Table, TextFile } from "../tables/mod.ts";
import { readPaddedTables, readTable } from "../tables/mod.ts";
import { checkRows, LOAD_COLUMNS, latencyColumns, loadColumns, requiredColumn, timeColumn } from "./columns.ts";
import {
  clientOf,
  completeModel,
  joinReadings,
  makeRun,
  type Reading,
  ratio,
  type Sweep,
  type Variant,
} from "./reading.ts";
import type { GpuMeasurement, MeasuredPoint, RunSettings } from "./run.ts";

/** What names one set-up, in the tables and in the checkpoint alike. */
export function variantLabel(variant: string, batchSize: number | undefined): string {
  return batchSize === undefined || batchSize === 1 ? variant : `${variant}, batch ${batchSize}`;
}

/** An ensemble's variant is written `ensemble_config_1: a_config_0, b_config_1`. */
export function ensembleVariant(own: string, steps: string[]): string {
  return steps.length > 0 ? `${own}: ${steps.join(", ")}` : own;
}

const VARIANT_COLUMN = "Model Config Path";
const GPU_MEMORY = ["GPU Memory Usage", "Max GPU Memory Usage"];
const GPU_UTILIZATION = ["GPU Utilization", "Average GPU Utilization", "Max GPU Utilization"];
/** The most models that were profiled together. */
const MAX_MODELS_IN_ROW = 16;

function splitList(cell: string): string[] {
  return cell.split(",").map((item) => item.trim());
}

/**
 * Models profiled together share a row: each cell is a list, and a figure is `total, [first,second]`.
 * This gives every model a row of its own, whose variant is followed by those that ran beside it.
 */
function oneModelPerRow(table: Table): Table {
  const [model, variant] = [table.column("Model"), table.column(VARIANT_COLUMN)];
  const rows = table.rows.flatMap((row) => {
    const models = splitList(table.text(row, model));
    if (models.length === 1) return [row];
    if (models.length > MAX_MODELS_IN_ROW) {
      const reason = `This row has ${models.length} models: the limit is ${MAX_MODELS_IN_ROW}`;
      throw table.error(row, reason, "Pass the checkpoint instead");
    }
    return models.map((_, own) => {
      const cells = row.cells.map((cell, index) => {
        const items = splitList(/\[([^[\]]*)\]$/.exec(cell)?.[1] ?? cell);
        if (items.length !== models.length) return cell;
        const others = items.filter((_, other) => other !== own);
        return index === variant?.index ? `${items[own]} beside ${others.join(" and ")}` : (items[own] ?? "");
      });
      return { ...row, cells };
    });
  });
  return table.withRows(rows);
}

function setupColumns(table: Table): (row: Row) => { label: string; settings: RunSettings } {
  const [model, batch, variant] = [table.column("Model"), table.column("Batch"), table.column(VARIANT_COLUMN)];
  return (row) => {
    const batchSize = table.number(row, batch, { whole: true }) || undefined;
    const name = table.text(row, variant) || table.text(row, model);
    return {
      label: variantLabel(name, batchSize),
      settings: definedFields({ model: table.text(row, model) || undefined, batchSize }),
    };
  };
}

/** The model that a variant was made from. */
export function modelOfVariant(name: string): string {
  return name.replace(/_config_(\d+|default)$/, "");
}

/** For an ensemble, the instance groups and batch sizes are those of its steps. */
function variantsOf(table: Table, row: Row): Variant[] {
  const [own = "", steps] = table
    .text(row, table.column(VARIANT_COLUMN) ?? table.column("Model"))
    .replace(/ beside .*/, "")
    .split(": ");
  const groups = splitList(table.text(row, table.column("Instance Group")));
  const sizes = splitList(table.text(row, table.column("Max Batch Size")));
  const preferred = table.text(row, table.column("Preferred Batch Sizes", "Dynamic Batcher Sizes"));
  return splitList(steps ?? own)
    .filter(Boolean)
    .map((name, index) => ({
      model: (steps === undefined && table.text(row, table.column("Model"))) || modelOfVariant(name),
      changed: !name.endsWith("_config_default"),
      // A remote server whose GPUs Model Analyzer cannot see gets "0:GPU".
      groups: [...(groups[index] ?? "").matchAll(/\b([1-9]\d{0,3})[:/](GPU|CPU|MODEL)/g)].map(([, count, kind]) => ({
        count: Number(count),
        kind: `KIND_${kind}`,
      })),
      maxBatchSize: /^\d{1,9}(\.0+)?$/.test(sizes[index] ?? "") ? Number(sizes[index]) : undefined,
      preferred: /^(Disabled|N\/A)$/.test(preferred) ? false : preferred.match(/\b[1-9]\d{0,5}\b/g)?.map(Number),
    }));
}

function pointColumns(table: Table): (row: Row) => MeasuredPoint {
  const [load, latency] = [loadColumns(table), latencyColumns(table, "ms")];
  const time = (name: string) => timeColumn(table, "ms", `Server ${name}`, `Server ${name} Time`);
  const [queue, input] = [time("Queue"), time("Compute Input")];
  const [infer, output] = [time("Compute Infer"), time("Compute Output")];
  const throughput = requiredColumn(table, "Throughput");
  return (row) => {
    const own = completeModel({ queueMs: queue(row), inputMs: input(row), inferMs: infer(row), outputMs: output(row) });
    const entry = Object.keys(own).length > 0 ? own : undefined;
    const point = { throughput: table.requiredNumber(row, throughput), latencyMs: latency(row), entry };
    return { ...load(row), ...point, models: new Map() };
  };
}

function sweepsOf(table: Table): Sweep[] {
  const [setupOf, pointOf, loadOf] = [setupColumns(table), pointColumns(table), loadColumns(table)];
  const byLine = groupBy(table.rows, ({ line }) => String(line));
  const othersOf = (row: Row) => byLine.get(String(row.line))?.filter((other) => other !== row) ?? [];
  // Without the variant's name, or in joined tables, only the settings tell set-ups apart.
  const settings = ["Instance Group", "Max Batch Size"].map((name) => table.column(name));
  const keyOf = (row: Row) => [setupOf(row).label, row.section, ...settings.map((one) => table.text(row, one))].join();
  return [...groupBy(table.rows, keyOf).values()].flatMap((rows) => {
    const [first] = rows;
    if (!first) return [];
    const { label } = setupOf(first);
    const others = othersOf(first);
    const besideOf = (row: Row) => othersOf(row).flatMap((other) => clientOf(setupOf(other).settings, loadOf(other)));
    const run = makeRun(table.path, {
      settings: setupOf(first).settings,
      points: rows.map((row) => ({ ...pointOf(row), beside: others.length > 0 ? besideOf(row) : undefined })),
      sharedWith: others.length > 0 ? others.flatMap((other) => setupOf(other).settings.model ?? []) : undefined,
    });
    const variants = [first, ...others].flatMap((row) => variantsOf(table, row));
    return [{ source: "csv", label: label || undefined, run, variants }];
  });
}

function gpuColumns(table: Table): (row: Row) => GpuMeasurement {
  const [id, memory, utilization] = [["GPU UUID", "GPU ID"], GPU_MEMORY, GPU_UTILIZATION].map((names) =>
    table.column(...names),
  );
  return (row) => {
    const megabytes = table.number(row, memory);
    return definedFields({
      id: table.text(row, id),
      utilization: ratio(table.number(row, utilization), 100),
      memoryUsedBytes: megabytes === undefined ? undefined : Math.round(megabytes * 1e6),
    });
  };
}

const INFERENCE_HEADER = [["Model", VARIANT_COLUMN, "Request Concurrency"], LOAD_COLUMNS, ["Throughput"]];
const GPU_HEADER = [
  ["GPU UUID", "GPU ID"],
  [...GPU_MEMORY, ...GPU_UTILIZATION],
];

function contentOf(table: Table): Reading {
  if (table.column("Throughput")) return { sweeps: sweepsOf(table) };
  const gpuOf = gpuColumns(table);
  // Early releases give the idle server a load of 0.
  const hasLoad = LOAD_COLUMNS.some((name) => table.column(name));
  if (!hasLoad || table.rows.every((row) => table.text(row, table.column("Model")) === "triton-server"))
    return { idleGpus: table.rows.map(gpuOf) };
  const [setupOf, loadOf] = [setupColumns(table), loadColumns(table)];
  return { gpuLevels: table.rows.map((row) => ({ ...setupOf(row), ...loadOf(row), gpu: gpuOf(row) })) };
}

function readOne(whole: Table): Reading {
  if (whole.rows.length === 0) return { empty: ["it has a header and no rows"] };
  checkRows(whole);
  const table = oneModelPerRow(whole);
  return { ...contentOf(table), warnings: table.nearMisses() };
}

/** Reads one of Model Analyzer's CSV files, or returns undefined if this is not one. */
export function readAnalyzerCsv(file: TextFile): Reading | undefined {
  const table = readTable(file, INFERENCE_HEADER) ?? readTable(file, GPU_HEADER);
  return table && readOne(table);
}

/** Reads the tables that Model Analyzer prints, or returns undefined if the text holds none. */
export function readAnalyzerTables(file: TextFile): Reading | undefined {
  return joinReadings(file.path, readPaddedTables(file, [INFERENCE_HEADER, GPU_HEADER]).map(readOne));
}
