/** A prediction as text for a terminal. */
import { describeLoad, formatNumber, formatPercent, type Profile, type Scenario } from "@tritonsim/core";
import {
  clientsAt,
  describeLimit,
  type GpuMemory,
  LATENCY_FIGURES,
  type Point,
  type Prediction,
  type Range,
} from "@tritonsim/simulator";
import { bottleneckText, describeDefaults, describeSharing, describeWaste, isWide } from "../figures.ts";
import { plain, table } from "../terminal/mod.ts";

/** An open question is mentioned once it could move throughput by this share. */
const NOTABLE_SENSITIVITY = 0.03;

/** The scripted requests that are listed. */
const REQUESTS_SHOWN = 40;

function loadColumn(point: Point): [title: string, value: string] {
  if (point.cameras !== undefined) return ["Cameras", String(point.cameras)];
  if (point.concurrency !== undefined) return ["Concurrency", String(point.concurrency)];
  return point.requestRate === undefined
    ? ["Requests", String(point.requestCount)]
    : ["Requests/s", String(point.requestRate)];
}

/** A row for each load level, or for each client. */
function pointsTable(points: Point[]): string {
  const rows = points.flatMap((point) =>
    clientsAt(point, {}).map(({ label, figures }) => ({
      point,
      figures,
      load: point.clients ? ["Client", label] : loadColumn(point),
    })),
  );
  type Row = (typeof rows)[number];
  const range = (ends: Range) => (ends.every(Number.isFinite) ? ends.map(formatNumber).join("-") : "-");
  const column = (title: string, cell: (row: Row) => string, isShown = true) => (isShown ? [{ title, cell }] : []);
  const hasRange = rows.some(({ figures }) => isWide(figures.throughputRange) || isWide(figures.latencyRangeMs.p99));
  const columns = [
    column(rows[0]?.load[0] ?? "", ({ load }) => load[1] ?? ""),
    column("Items/s", ({ figures }) => formatNumber(figures.throughput)),
    column(
      "90% range",
      ({ figures }) => range(figures.throughputRange),
      rows.some(({ figures }) => isWide(figures.throughputRange)),
    ),
    ...LATENCY_FIGURES.map((key) =>
      column(key === "mean" ? "Mean ms" : key, ({ figures }) => formatNumber(figures.latencyMs[key])),
    ),
    column("p99 range", ({ figures }) => range(figures.latencyRangeMs.p99), hasRange),
    column(
      "Dropped",
      ({ figures }) => formatPercent(figures.droppedShare, 1),
      points.some(({ droppedShare }) => droppedShare > 0),
    ),
    column("Bottleneck", ({ point, figures }) => bottleneckText(point, figures.overloaded)),
  ].flat();
  return table(
    columns.map(({ title }) => title),
    rows.map((row) => columns.map(({ cell }) => cell(row))),
  );
}

function modelsTable({ models, overloaded }: Point): string {
  const rows = Object.entries(models)
    .filter(([, model]) => model.instances > 0)
    .map(([name, model]) => [
      name,
      String(model.instances),
      formatPercent(model.utilization),
      formatNumber(model.meanBatchSize),
      overloaded && model.utilization > 0.98 ? "-" : formatNumber(model.queueMs),
      formatNumber(model.computeMs),
      formatNumber(model.gpuWaitMs + model.callWaitMs),
    ]);
  return table(["Model", "Instances", "Busy", "Batch", "Queue ms", "Compute ms", "of it waiting"], rows);
}

function kindsTable({ kinds = [] }: Point): string[] {
  const rows = kinds.map(({ model, batchSize, priority, throughput, latencyMs, droppedShare }) => [
    model,
    ...[batchSize, priority].map(String),
    ...[throughput, latencyMs.mean, latencyMs.p99].map(formatNumber),
    formatPercent(droppedShare, 1),
  ]);
  return rows.length > 0 ? [table(["Kind", "Size", "Priority", "Items/s", "Mean ms", "p99", "Dropped"], rows)] : [];
}

function requestsTable({ requests = [] }: Point): string[] {
  const rows = requests
    .slice(0, REQUESTS_SHOWN)
    .map(({ arrivalMs, endMs, status, execution }) => [
      arrivalMs.toFixed(1),
      endMs.toFixed(1),
      String(execution ?? "-"),
      status,
    ]);
  const more = requests.length > rows.length ? `\nand ${requests.length - rows.length} more, which --json lists` : "";
  return rows.length > 0 ? [table(["Arrival ms", "End ms", "Execution", "Status"], rows) + more] : [];
}

function usageLine({ usage }: Point, memory: GpuMemory[]): string[] {
  const { gpus, cores, cpu, link, linkGbps, client, resources = {} } = usage;
  const parts = [
    ...gpus.flatMap((share, gpu) => (share > 0 ? `GPU ${gpu} ${formatPercent(share)}` : [])),
    ...(cores > 0 ? [`${formatNumber(cores)} cores${cpu === undefined ? "" : ` (${formatPercent(cpu)})`}`] : []),
    ...(linkGbps >= 0.01 || link
      ? [`${formatNumber(linkGbps)} Gbit/s${link === undefined ? "" : ` (${formatPercent(link)})`}`]
      : []),
    ...(client === undefined ? [] : [`client threads ${formatPercent(client)}`]),
    ...Object.entries(resources).map(([name, share]) => `${name} ${formatPercent(share)}`),
    ...memory.map(
      ({ gpu, usedMb, limitMb }) =>
        `GPU ${gpu} memory ${formatNumber(usedMb)}${limitMb === undefined ? "" : ` of ${formatNumber(limitMb)}`} MB`,
    ),
  ];
  return parts.length > 0 ? [`In use: ${parts.join(", ")}`] : [];
}

function notes(point: Point, profile: Profile): string[] {
  const [, next] = point.limits;
  const [leastCertain] = point.doubts;
  return [
    ...(next ? [`Next limit: ${describeLimit(next)} (${formatNumber(next.ceiling)}/s)`] : []),
    ...(leastCertain && leastCertain.throughput >= NOTABLE_SENSITIVITY
      ? [`Least certain: ${leastCertain.reason} (${formatPercent(leastCertain.throughput)} of throughput)`]
      : []),
    ...(profile.origin === "assumed" ? ["The profile's costs are assumed, not measured."] : []),
  ];
}

/** Every level in a table, then the last one in detail. */
export function predictionText(
  { points, memory, sharedGpus }: Prediction,
  profile: Profile,
  scenario: Scenario,
): string {
  const last = points.at(-1);
  if (!last) return "";
  const lines = plain(
    [
      ...usageLine(last, memory),
      ...sharedGpus.map(describeSharing),
      ...describeWaste(last),
      ...describeDefaults(scenario),
      ...notes(last, profile),
    ].join("\n"),
  );
  const details = `With ${describeLoad(last)}:\n${modelsTable(last)}`;
  return [pointsTable(points), ...requestsTable(last), details, ...kindsTable(last), lines]
    .filter(Boolean)
    .join("\n\n");
}
