import { describeLoad, formatNumber, formatPercent, isBusyHost, type MeasuredPoint, type Run } from "@tritonsim/core";
import { table } from "../terminal/mod.ts";

const FIGURES = ["mean", "p50", "p95", "p99"] as const;
const NOTES = {
  overloaded: "overloaded",
  unstable: "unsettled",
  clientLimited: "client-limited",
  otherTraffic: "other traffic",
} as const;

const number = (value: number | undefined) => formatNumber(value ?? Number.NaN);
const share = (value: number | undefined) => (value ? formatPercent(value, 1) : "");

function pointRow(point: MeasuredPoint & { model?: string }): string[] {
  const { throughput, throughputRange, latencyMs, gpus = [] } = point;
  return [
    `${point.model === undefined ? "" : `${point.model} at `}${describeLoad(point)}`,
    number(throughput),
    throughputRange?.map(number).join("-") ?? "-",
    ...FIGURES.map((figure) => number(latencyMs[figure])),
    share(point.droppedShare),
    share(point.lateShare),
    gpus.map(({ utilization }) => formatPercent(utilization ?? Number.NaN)).join(" "),
    Object.entries(NOTES)
      .flatMap(([flag, note]): string | string[] => (Reflect.get(point, flag) ? note : []))
      .concat(isBusyHost(point.host ?? {}) ? ["busy host"] : [])
      .join(", "),
  ];
}

/** A run for a person to read: each load level or client, then each model at the last. Columns with nothing to say are left out. */
export function runText({ points, settings }: Run): string {
  const header = [
    "load",
    "items/s",
    "95% range",
    ...FIGURES.map((figure) => `${figure} ms`),
    "dropped",
    "late",
    "GPU",
    "note",
  ];
  const rows = points.flatMap((point) => point.clients?.map(pointRow) ?? [pointRow(point)]);
  const filled = (row: string[]) => row.filter((_, column) => rows.some((cells) => cells[column]));
  const last = points.at(-1);
  const models = [[settings.model ?? "", last?.entry] as const, ...(last?.models ?? [])].flatMap(([name, model]) =>
    model ? [[name, ...[model.meanBatchSize, model.queueMs, model.computeMs].map(number)]] : [],
  );
  const modelHeader = [`model, at ${describeLoad(last ?? {})}`, "batch", "queue ms", "compute ms"];
  return `${table(filled(header), rows.map(filled))}\n\n${table(modelHeader, models)}`;
}
