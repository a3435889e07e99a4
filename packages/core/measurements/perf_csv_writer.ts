import { PERCENTILES, sumOfAll } from "./reading.ts";
import type { GpuMeasurement, MeasuredPoint, Run } from "./run.ts";

type Cell = (point: MeasuredPoint & { model?: string }) => string | number | undefined;

/** perf_analyzer writes whole microseconds. */
function time(read: (point: MeasuredPoint) => number | undefined): Cell {
  return (point) => {
    const ms = read(point);
    return ms === undefined ? undefined : Math.max(0, Math.round(1000 * ms));
  };
}

/** A name comes from the server: it may neither break the row nor start a formula. */
function safeName(name: string): string {
  return name.replace(/^\W|[^\w.-]/g, "_");
}

function gpus(field: Exclude<keyof GpuMeasurement, "id">): Cell {
  return (point) => {
    const known = point.gpus?.filter((gpu) => gpu[field] !== undefined) ?? [];
    return known.map((gpu) => `${safeName(gpu.id)}:${gpu[field]};`).join("") || undefined;
  };
}

function networkMs({ networkMs, latencyMs, entry, clientSendMs = 0, clientReceiveMs = 0 }: MeasuredPoint) {
  const inside = sumOfAll([clientSendMs, clientReceiveMs, entry?.queueMs, entry?.computeMs]);
  return networkMs ?? sumOfAll([latencyMs.mean, inside && -inside]);
}

/**
 * Writes a run's points as perf_analyzer's `--verbose-csv` does, leaving out the columns that no point has. Clients side
 * by side get a row each.
 */
export function formatPerfCsv(run: Pick<Run, "points">): string {
  const points = run.points.flatMap((point): MeasuredPoint[] => point.clients ?? [point]);
  const clientMs = (point: MeasuredPoint) => (point.clientSendMs ?? 0) + (point.clientReceiveMs ?? 0);
  const all: [string, Cell][] = [
    ["Concurrency", (point) => point.concurrency],
    ["Request Rate", (point) => point.requestRate],
    ["Inferences/Second", (point) => Number(point.throughput.toPrecision(6))],
    ["Client Send", time((point) => point.clientSendMs ?? 0)],
    ["Network+Server Send/Recv", time(networkMs)],
    ["Server Queue", time((point) => point.entry?.queueMs)],
    ["Server Compute Input", time((point) => point.entry?.inputMs)],
    ["Server Compute Infer", time((point) => point.entry?.inferMs)],
    ["Server Compute Output", time((point) => point.entry?.outputMs)],
    ["Client Recv", time((point) => point.clientReceiveMs ?? 0)],
    ...PERCENTILES.map((key): [string, Cell] => [`${key} latency`, time((point) => point.latencyMs[key])]),
    ["Avg latency", time((point) => point.latencyMs.mean)],
    ["request/response", time(clientMs)],
    ["response wait", time((point) => sumOfAll([point.latencyMs.mean, -clientMs(point)]))],
    ["Avg GPU Utilization", gpus("utilization")],
    ["Max GPU Memory Usage", gpus("memoryUsedBytes")],
    ["Total GPU Memory", gpus("memoryTotalBytes")],
    ["Model", ({ model }) => model && safeName(model)],
    ["Shared With", ({ model, beside }) => model && beside?.map((other) => safeName(other.model ?? "")).join(" ")],
  ];
  if (points.length === 0) return "Concurrency,Inferences/Second\n";
  const columns = all.filter(([, cell]) => points.some((point) => cell(point) !== undefined));
  const rows = points.map((point) => columns.map(([, cell]) => cell(point) ?? ""));
  return [columns.map(([name]) => name), ...rows].map((row) => `${row.join(",")}\n`).join("");
}
