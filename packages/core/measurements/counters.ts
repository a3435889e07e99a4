/** The server's running totals, and what happened between two readings of them. */

import { definedFields, groupBy } from "../collections.ts";
import { folderAndName } from "../tables/mod.ts";
import { completeModel, ratio, sumOfAll } from "./reading.ts";
import type { BatchTimes, ModelMeasurement, Run } from "./run.ts";
import { versionedName } from "./versions.ts";

/** A total that only grows while a model stays loaded. Times are in milliseconds; a number first is a batch size. */
export type Counter =
  | "requests"
  | "failures"
  | "inferences"
  | "executions"
  | "cacheHits"
  | "cacheMisses"
  | `${"server" | "queue" | "input" | "infer" | "output"}Ms`
  | `${number} ${"executions" | "inputMs" | "inferMs" | "outputMs"}`;

export type Totals = Map<Counter, number>;

/** The best first. Only the statistics have the time of each batch size, and traces are a sample. */
const SOURCES = ["statistics", "windows", "metrics", "traces"] as const;

/** One reading of one version of a model. Those from traces or windows do not run on from each other, but add up. */
export interface Counters {
  source: (typeof SOURCES)[number];
  path: string;
  model: string;
  version: string;
  /** The time of the model's last request, where the source has it. */
  lastInferenceMs?: number;
  /** The GPUs that it has a series for. */
  gpuCount?: number;
  totals: Totals;
}

/** Adds to one total. */
export function addTo(totals: Totals, counter: Counter, amount: number): void {
  totals.set(counter, (totals.get(counter) ?? 0) + amount);
}

/** Earlier readings first: by the server's clock, then by the files' names, then by how much they have counted. */
export function inTimeOrder(readings: Counters[]): Counters[] {
  const byName = ({ path }: Counters) => {
    const [, name] = folderAndName(path);
    return /before|start|begin/i.test(name) ? -1 : /after|final|(?<![a-z])end/i.test(name) ? 1 : 0;
  };
  const clocked = readings.every((reading) => reading.lastInferenceMs);
  const requests = (reading: Counters) => reading.totals.get("requests") ?? 0;
  return readings.toSorted(
    (a, b) =>
      (clocked ? (a.lastInferenceMs ?? 0) - (b.lastInferenceMs ?? 0) : 0) ||
      byName(a) - byName(b) ||
      requests(a) - requests(b),
  );
}

function hasFallen(before: Totals, after: Totals): boolean {
  return [...before].some(([counter, value]) => (after.get(counter) ?? 0) < value);
}

/** The last reading less the first. After a reset the counters start from zero, so the last reading stands alone. */
function growth(readings: Counters[], resets: Set<string>): Totals {
  const ordered = inTimeOrder(readings);
  const last: Totals = ordered.at(-1)?.totals ?? new Map();
  const reset = ordered.find(({ totals }, index) => hasFallen(ordered[index - 1]?.totals ?? new Map(), totals));
  if (reset) resets.add(reset.model);
  const first = ordered.length > 1 && !reset ? ordered[0]?.totals : undefined;
  return new Map([...last].map(([counter, value]) => [counter, value - (first?.get(counter) ?? 0)]));
}

function sum(readings: Counters[]): Totals {
  const totals: Totals = new Map();
  for (const reading of readings) for (const [counter, amount] of reading.totals) addTo(totals, counter, amount);
  return totals;
}

function batchesOf(totals: Totals): BatchTimes[] | undefined {
  const batches = [...totals].flatMap(([counter, executions]) => {
    if (!counter.endsWith(" executions") || executions === 0) return [];
    const batchSize = Number.parseFloat(counter);
    const mean = (phase: "inputMs" | "inferMs" | "outputMs") => (totals.get(`${batchSize} ${phase}`) ?? 0) / executions;
    return [{ batchSize, executions, inputMs: mean("inputMs"), inferMs: mean("inferMs"), outputMs: mean("outputMs") }];
  });
  return batches.length > 0 ? batches.sort((a, b) => a.batchSize - b.batchSize) : undefined;
}

/** The means that some totals give. */
export function measurementOf(totals: Totals): ModelMeasurement {
  const [requests = 0, hits = 0] = [totals.get("requests"), totals.get("cacheHits")];
  // A cache hit counts as a request and queues, but computes nothing.
  const phase = (counter: Counter) => ratio(totals.get(counter), requests - hits);
  const server = totals.get("serverMs");
  const inside = sumOfAll((["queueMs", "inputMs", "inferMs", "outputMs"] as const).map((key) => totals.get(key)));
  return completeModel({
    requests,
    failures: totals.get("failures"),
    inferences: totals.get("inferences"),
    executions: totals.get("executions"),
    queueMs: ratio(totals.get("queueMs"), requests),
    inputMs: phase("inputMs"),
    inferMs: phase("inferMs"),
    outputMs: phase("outputMs"),
    serverMs: ratio(server, requests),
    overheadMs:
      server === undefined || inside === undefined ? undefined : ratio(Math.max(0, server - inside), requests),
    cacheHitRate: ratio(hits, hits + (totals.get("cacheMisses") ?? 0)),
    batches: batchesOf(totals),
  });
}

const SAMPLED =
  "traces are a sample, so batches may be larger than they show, and only `traceRate` gives them a throughput";

/** How many idle models a warning names. */
const MAX_NAMED = 30;

/** What each version of each model did over the readings. */
export function totalsOf(name: string, readings: Counters[]): Pick<Run, "totals" | "idleModels" | "warnings"> {
  const totals = new Map<string, ModelMeasurement>();
  const resets = new Set<string>();
  const [idle, warnings]: [string[], string[]] = [[], []];
  for (const [model, all] of groupBy(readings, (reading) => reading.model)) {
    const versions = groupBy(all, (reading) => versionedName(model, reading.version));
    for (const [version, own] of versions) {
      const source = SOURCES.find((known) => own.some((reading) => reading.source === known));
      const best = own.filter((reading) => reading.source === source);
      const grown = source === "traces" || source === "windows" ? sum(best) : growth(best, resets);
      if (source === "traces") warnings.push(`${name}: ${SAMPLED}`);
      const gpuCount = own.findLast((reading) => reading.gpuCount)?.gpuCount;
      if (!grown.get("requests") && !grown.get("failures")) idle.push(versions.size > 1 ? version : model);
      else totals.set(version, definedFields({ ...measurementOf(grown), gpuCount }));
    }
  }
  if (totals.size === 0) warnings.push(`${name}: no model got a request in the time that the counters cover`);
  if (idle.length > 0) {
    const more = idle.length > MAX_NAMED ? ` and ${idle.length - MAX_NAMED} more` : "";
    warnings.push(`${name}: no request is counted for ${idle.slice(0, MAX_NAMED).join(", ")}${more}`);
  }
  if (resets.size > 0) {
    const cause = "the server was restarted or the model reloaded, so only the last reading is used";
    warnings.push(`The counters of ${[...resets].join(", ")} were reset between the readings: ${cause}`);
  }
  return { totals, idleModels: idle.length > 0 ? idle : undefined, warnings };
}
