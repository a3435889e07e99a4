/** From a server's running totals to what happened between each two readings of them. */
import { groupBy } from "../../collections.ts";
import { median } from "../../statistics.ts";
import { COUNTERS, CPU_GAUGE, counterValue, GPU_GAUGES } from "../metrics.ts";
import { COLUMNS, type Monitoring, type ServerSeries, type VersionSpan } from "./monitoring.ts";
import type { Series, ServerSamples } from "./samples.ts";

/** A window of more than this many times the usual length is a gap: it mixes loads, and may hide a restart. */
const GAP = 4.5;
/** After a window of this many requests, one with none is no accident. */
const MANY_REQUESTS = 20;
/** If this share of such windows is followed by the same reading again, the export's step is finer than the scrapes. */
const REPEATED = 0.3;

/** Why windows were left out, and how many. */
export interface Losses {
  gaps: number;
  resets: number;
  partial: number;
}

interface Reading {
  seconds: number;
  scrape: number;
}

/** Prometheus fills a step that is finer than its scrapes with the last value, which would pass for idleness. */
function withoutRepeats(readings: Reading[], requests: Series[]): Reading[] {
  const totals = readings.map(({ scrape }) => requests.reduce((sum, series) => sum + (series.at(scrape) || 0), 0));
  const growth = totals.map((total, index) => total - (totals[index - 1] ?? Number.NaN));
  const afterBusy = growth.filter((_, index) => (growth[index - 1] ?? 0) >= MANY_REQUESTS);
  const repeats = afterBusy.filter((grown) => grown === 0).length;
  if (repeats < Math.max(3, REPEATED * afterBusy.length)) return readings;
  const changes = readings.filter((_, index) => growth[index] !== 0);
  const usual = median(changes.map(({ seconds }, index) => seconds - (changes[index - 1]?.seconds ?? Number.NaN))) ?? 0;
  let kept = Number.NEGATIVE_INFINITY;
  // What stays the same for longer than a scrape takes is idle indeed.
  return readings.filter(({ seconds }, index) => {
    if (growth[index] === 0 && seconds - kept < 2 * usual) return false;
    kept = seconds;
    return true;
  });
}

/** Triton makes the series of a failure or of the cache when it first needs them, in some releases. */
function isOptional({ metric }: Series): boolean {
  return metric.includes("failure") || metric.includes("cache");
}

function faultBetween(from: Reading, to: Reading, counters: Series[]): keyof Losses | undefined {
  let fault: keyof Losses | undefined;
  for (const series of counters) {
    const [before, after] = [series.at(from.scrape), series.at(to.scrape)];
    if (after < before) return "resets";
    if (Number.isNaN(before) !== Number.isNaN(after) && !isOptional(series)) fault = "partial";
  }
  return fault;
}

/** The windows of one server. Those that cannot be used are counted in `losses`. */
export function windowsOf(samples: ServerSamples, losses: Losses): Monitoring {
  const all = [...samples.series.values()];
  const counters = all.filter(({ metric }) => COUNTERS.has(metric));
  const requests = counters.filter(({ metric }) => COUNTERS.get(metric) === "requests");
  const timed = [...samples.scrapes].map(([ms, scrape]) => ({ seconds: ms / 1000, scrape }));
  const readings = withoutRepeats(
    timed
      .filter(({ scrape }) => requests.some((series) => series.at(scrape) >= 0))
      .sort((a, b) => a.seconds - b.seconds),
    requests,
  );
  const pairs = readings.slice(1).map((to, index) => ({ from: readings[index] ?? to, to }));
  const usual = median(pairs.map(({ from, to }) => to.seconds - from.seconds)) ?? 0;
  const kept = pairs.filter(({ from, to }) => {
    const fault = faultBetween(from, to, counters) ?? (to.seconds - from.seconds > GAP * usual ? "gaps" : undefined);
    if (fault) losses[fault]++;
    return !fault;
  });
  const growth = (series: Series, { from, to }: (typeof kept)[number]) => series.at(to.scrape) - series.at(from.scrape);

  const models = [...groupBy(counters, ({ model }) => model)].map(([model, own]) => {
    const rows = new Float32Array(kept.length * COLUMNS.length).fill(Number.NaN);
    for (const series of own) {
      const column = COLUMNS.indexOf(COUNTERS.get(series.metric) ?? "requests");
      const unit = counterValue(series.metric, 1);
      kept.forEach((pair, row) => {
        const [grown, at] = [unit * growth(series, pair), row * COLUMNS.length + column];
        if (grown >= 0) rows[at] = (rows[at] || 0) + grown;
      });
    }
    return [model, rows] as const;
  });
  const gauge = (series: Series | undefined) => series && Float32Array.from(kept, ({ to }) => series.at(to.scrape));
  const gpus = [...groupBy(all, ({ gpu }) => gpu)].filter(([id]) => id !== "").sort(([a], [b]) => (a < b ? -1 : 1));
  const server: ServerSeries = {
    name: samples.name,
    models: new Map(models),
    gpus: gpus.map(([, own]) =>
      Object.fromEntries(
        [...GPU_GAUGES].map(([metric, field]) => [field, gauge(own.find((one) => one.metric === metric))]),
      ),
    ),
    cpuUtilization: gauge(all.find(({ metric }) => metric === CPU_GAUGE)),
  };
  const versions = requests.flatMap((series): VersionSpan[] => {
    const isBusy = (pair: (typeof kept)[number]) => growth(series, pair) > 0;
    const [first, last, { model, version }] = [kept.find(isBusy), kept.findLast(isBusy), series];
    return first && last ? [{ model, version, fromSeconds: first.from.seconds, toSeconds: last.to.seconds }] : [];
  });
  const windows = kept.map(({ from, to }, row) => ({
    server,
    row,
    startSeconds: from.seconds,
    seconds: Math.round(1000 * (to.seconds - from.seconds)) / 1000,
  }));
  return { windows, versions };
}
