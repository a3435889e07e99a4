/** perf_analyzer's CSV files, from perf_client's of 2019 on (`report_writer.cc`). */

import { definedFields, groupBy } from "../collections.ts";
import { quoted } from "../format.ts";
import type { Column, Row, Table } from "../tables/mod.ts";
import { folderAndName, plainNumber, readTable, type TextFile } from "../tables/mod.ts";
import { checkRows, LOAD_COLUMNS, latencyColumns, loadColumns, requiredColumn, timeColumn } from "./columns.ts";
import { completeModel, hasRepeats, loadName, makeRun, type Reading, type Sweep, sumOfAll } from "./reading.ts";
import type { GpuMeasurement, MeasuredPoint } from "./run.ts";
import { versionedName } from "./versions.ts";

const GPU_COLUMNS = [
  ["Avg GPU Utilization", "utilization"],
  ["Max GPU Memory Usage", "memoryUsedBytes"],
  ["Total GPU Memory", "memoryTotalBytes"],
] as const;

/** Each GPU cell is a list of `uuid:value;`. */
function gpuColumns(table: Table): (row: Row) => GpuMeasurement[] | undefined {
  const columns = GPU_COLUMNS.map(([name, field]) => ({ column: table.column(name), field }));
  return (row) => {
    const gpus = new Map<string, GpuMeasurement>();
    for (const { column, field } of columns) {
      for (const item of table.text(row, column).split(";").filter(Boolean)) {
        const colon = item.lastIndexOf(":");
        const [id, value] = [item.slice(0, colon).trim(), plainNumber(item.slice(colon + 1).replace(",", "."))];
        if (colon < 1 || value === undefined) {
          throw table.error(row, `Cannot read ${quoted(item)} as a GPU and its figure`, "Write it as uuid:value;");
        }
        gpus.set(id, { ...gpus.get(id), id, [field]: value });
      }
    }
    return gpus.size > 0 ? [...gpus.values()] : undefined;
  };
}

function pointColumns(table: Table): (row: Row) => MeasuredPoint {
  const time = (name: string) => timeColumn(table, "us", name);
  const [send, network, receive] = [time("Client Send"), time("Network+Server Send/Recv"), time("Client Recv")];
  const [queue, compute] = [time("Server Queue"), time("Server Compute")];
  const [input, infer] = [time("Server Compute Input"), time("Server Compute Infer")];
  const output = time("Server Compute Output");
  const [load, latency, gpus] = [loadColumns(table), latencyColumns(table, "us"), gpuColumns(table)];
  const throughput = requiredColumn(table, "Inferences/Second");
  const cached = table.column("Server Cache Hit") !== undefined;
  return (row) => {
    const phases = { inputMs: input(row), inferMs: infer(row), outputMs: output(row), computeMs: compute(row) };
    const entry = completeModel({ queueMs: queue(row), ...phases });
    const outside = { clientSendMs: send(row), networkMs: network(row), clientReceiveMs: receive(row) };
    // The network column is what is left of the mean, so the columns add up to it unless that was floored at 0.
    const parts = [...Object.values(outside), entry.queueMs, entry.computeMs];
    const mean = outside.networkMs && !cached ? sumOfAll(parts) : undefined;
    return {
      ...load(row),
      throughput: table.requiredNumber(row, throughput),
      latencyMs: definedFields({ mean, ...latency(row) }),
      ...outside,
      entry: Object.keys(entry).length > 0 ? entry : undefined,
      models: new Map(),
      gpus: gpus(row),
    };
  };
}

/** How many added columns are tried as labels. */
const MAX_ADDED_COLUMNS = 50;

interface Level {
  row: Row;
  point: MeasuredPoint;
}

/**
 * People join the files of several experiments and add columns that say which is which. These are the added columns
 * that tell the experiments apart: a model or batch size, then whichever others separate rows of the same load.
 */
function labelColumns(table: Table, levels: Level[], named: Column[]): Column[] {
  const count = (key: (level: Level) => string) => new Set(levels.map(key)).size;
  const cells = (row: Row, columns: Column[]) => columns.map((column) => table.text(row, column)).join("\n");
  const separated = (columns: Column[]) =>
    count(({ row, point }) => `${row.section} ${loadName(point)} ${cells(row, columns)}`);
  const chosen = named.filter((column) => count(({ row }) => table.text(row, column)) > 1);
  const own = /^(concurrency|request|inferences|response|client|network|server|p\d+ |avg |max gpu|total gpu)/i;
  for (const column of table.columns.filter(({ name }) => name !== "" && !own.test(name)).slice(0, MAX_ADDED_COLUMNS)) {
    if (separated([...chosen, column]) > separated(chosen)) chosen.push(column);
  }
  return chosen;
}

function sweepsOf(table: Table, levels: Level[]): Sweep[] {
  const [model, batch] = [table.column("Model", "Model name"), table.column("Batch size", "Batch")];
  const columns = labelColumns(
    table,
    levels,
    [model, batch].filter((column) => column !== undefined),
  );
  const joined = levels.some(({ row }) => row.section > 0);
  const labelOf = ({ row }: Level) =>
    [...columns.map((column) => table.text(row, column)), ...(joined ? [`part ${row.section + 1}`] : [])].join(", ");
  return [...groupBy(levels, labelOf)].map(([label, group]) => {
    const row = group[0]?.row;
    const settings = row && {
      model: table.text(row, model) || undefined,
      batchSize: table.number(row, batch, { whole: true }) || undefined,
    };
    const points = group.map(({ point }) => point);
    const warnings = hasRepeats(points) ? [`${table.path}: a load appears twice; both rows are kept as repeats`] : [];
    const sharedWith = row && table.text(row, table.column("Shared With")).match(/\S+/g);
    const run = makeRun(table.path, {
      settings: definedFields(settings ?? {}),
      points,
      sharedWith: sharedWith ?? undefined,
      warnings,
    });
    return { source: "csv", label: label || undefined, run };
  });
}

/** The file of a composing model has no percentiles, and zeros for the client. */
function isStepPoint({ clientSendMs, clientReceiveMs, latencyMs, entry }: MeasuredPoint): boolean {
  const hasPercentiles = Object.keys(latencyMs).some((key) => key !== "mean");
  return clientSendMs === 0 && clientReceiveMs === 0 && !hasPercentiles && entry?.computeMs !== undefined;
}

function stepOf(path: string, points: MeasuredPoint[]): Reading["step"] {
  const [, name] = folderAndName(path);
  const [, model = name.replace(/\.\w+$/, ""), version = "", mainFile] = /^(.+?)_v(-?\d*)\.(.+)$/.exec(name) ?? [];
  const stepPoints = points.map(({ concurrency, requestRate, throughput, networkMs, entry }) => {
    const serverMs = sumOfAll([networkMs, entry?.queueMs, entry?.computeMs]);
    const own = definedFields({ ...entry, overheadMs: networkMs, serverMs });
    return { concurrency, requestRate, throughput, latencyMs: {}, entry: own, models: new Map() };
  });
  return { model: versionedName(model, version), mainFile, points: stepPoints };
}

/** Reads a perf_analyzer CSV file, or returns undefined if this is not one. */
export function readPerfCsv(file: TextFile): Reading | undefined {
  const table = readTable(file, [LOAD_COLUMNS, ["Inferences/Second"]]);
  if (!table) return undefined;
  if (table.rows.length === 0) return { empty: ["it has a header and no rows"] };
  checkRows(table);
  const pointOf = pointColumns(table);
  const levels = table.rows.map((row) => ({ row, point: pointOf(row) }));
  const points = levels.map(({ point }) => point);
  // Joined files of steps have lost the names that told them apart.
  const isStep = points.every(isStepPoint) && !hasRepeats(points);
  const reading = isStep ? { step: stepOf(file.path, points) } : { sweeps: sweepsOf(table, levels) };
  return { ...reading, warnings: table.nearMisses() };
}
