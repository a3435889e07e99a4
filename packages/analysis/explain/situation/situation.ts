/** The load level to explain, and the facts about it that several rules share. */
import {
  highest,
  InputError,
  type MeasuredPoint,
  type ModelMeasurement,
  type Run,
  suggestName,
  sumOf,
  tensorBytes,
} from "@tritonsim/core";
import type { ExplainOptions } from "../explanation.ts";
import * as T from "../thresholds.ts";
import { entryOf, looksLikeEnsemble, walk } from "./graph.ts";
import { isEnsemble, type LoadLevel, type StageFacts, stagesOf } from "./stages.ts";

export interface Situation extends LoadLevel {
  options: ExplainOptions;
  stages: StageFacts[];
  /** False when only counters were saved. `point.throughput` is then the lowest of the stages' ceilings. */
  timed: boolean;
  /** The mean latency, or else the nearest figure to it. */
  latencyMs: number | undefined;
  /** The best of the clearly lighter levels at which the server kept up, for telling what more load has bought. */
  lighter: MeasuredPoint | undefined;
  /** Whether more load has stopped buying throughput. */
  flat: boolean;
  /** Whether the server falls behind a request rate. */
  overloaded: boolean;
  /** Of the busiest GPU, under load. */
  gpuUtilization: number | undefined;
  /** The time between the client and the server's core, where it can be told from the time inside. */
  outsideMs: number | undefined;
  /** The time in an ensemble or BLS entry model that no stage accounts for. */
  hiddenMs: number;
  /** The larger direction of the traffic, where the config fixes the tensors' sizes. */
  gbps: number | undefined;
}

export function loadOf(point: MeasuredPoint | undefined): number {
  return point?.concurrency ?? point?.requestRate ?? 0;
}

/** The run with the highest load, or else the one with the most to tell. */
function chooseRun(runs: Run[]): Run | undefined {
  const top = Math.max(...runs.map((run) => loadOf(run.points.at(-1))));
  const loaded = runs.filter(({ points }) => points.length > 0 && loadOf(points.at(-1)) === top);
  return (
    highest(loaded, (run) => run.points.at(-1)?.throughput ?? 0) ??
    highest(runs, (run) => run.totals.size + (run.engine ? 0.5 : 0))
  );
}

function gpuCountOf(run: Run, { gpus }: ExplainOptions): number {
  const groups = [...(run.repository?.models.values() ?? [])].flatMap(({ config }) => config.instance_group);
  const named = groups.filter(({ kind }) => kind === "KIND_GPU").flatMap((group) => [0, ...group.gpus]);
  const seen = (run.points.at(-1)?.gpus ?? run.gpus)?.length;
  return Math.max(gpus ?? seen ?? 1, (highest(named, (gpu) => gpu) ?? -1) + 1);
}

/** The counters of the models that work for the entry. Without configs, only an ensemble is known to use others. */
function stepTotals(run: Run, entry: string): Map<string, ModelMeasurement> {
  const own = run.totals.get(entry);
  const used = new Set([...walk(run.repository, entry).map(({ name }) => name), ...(run.settings.callees ?? [])]);
  const all = !run.repository?.models.has(entry) && own !== undefined && looksLikeEnsemble(own);
  const steps = [...run.totals].filter(([name]) => name !== entry && (all || used.has(name)));
  const perEntry = ({ requests = 0 }: ModelMeasurement) => (own?.requests ? requests / own.requests : undefined);
  return new Map(steps.map(([name, model]) => [name, { ...model, requestsPerEntry: perEntry(model) }]));
}

/** The heaviest level of a run. The counters stand in for what it lacks, or for all of it. */
function topLevel(run: Run, entry: string | undefined): MeasuredPoint {
  const [own, steps] = entry === undefined ? [] : [run.totals.get(entry), stepTotals(run, entry)];
  const last = run.points.at(-1);
  const throughput = own?.inferences && run.totalSeconds ? own.inferences / run.totalSeconds : 0;
  if (!last) return { throughput, latencyMs: {}, entry: own, models: steps ?? new Map() };
  // Counters over several levels are means of them all, and would pass for the heaviest level's own.
  if (run.points.length > 1) return last;
  const models = new Map([...(steps ?? []), ...last.models]);
  return { ...last, entry: (own ?? last.entry) && { ...own, ...last.entry }, models };
}

function gbpsOf({ run, point, entry }: LoadLevel): number | undefined {
  const config = entry === undefined ? undefined : run.repository?.models.get(entry)?.config;
  if (!config || run.settings.sharedMemory) return undefined;
  const inputs = config.input.map((input) => ({ ...input, dims: run.settings.shapes?.get(input.name) ?? input.dims }));
  const bytes = Math.max(...[inputs, config.output].map((all) => sumOf([...all], (one) => tensorBytes(one) ?? 0)));
  return bytes > 0 ? (8 * bytes * point.throughput) / 1e9 : undefined;
}

function timeOutsideStages(level: LoadLevel, stages: StageFacts[], latencyMs: number | undefined) {
  const { point, entry } = level;
  const own = point.entry ?? {};
  const wraps = own.computeMs === undefined || isEnsemble(level, entry, own);
  const serverMs = own.serverMs ?? (wraps ? undefined : (own.queueMs ?? 0) + (own.computeMs ?? 0));
  const direct = stages.filter(
    ({ stage }) => !stages.some((other) => other.stage.model === stage.calledBy && other.stage.waitingMs > 0),
  );
  const stagesMs = sumOf(direct, ({ stage }) => stage.requestsPerEntry * (stage.queueMs + stage.computeMs));
  const outsideMs = latencyMs === undefined || serverMs === undefined ? undefined : Math.max(0, latencyMs - serverMs);
  const hiddenMs = wraps && point.entry ? Math.max(0, (serverMs ?? latencyMs ?? 0) - stagesMs) : 0;
  return { outsideMs, hiddenMs };
}

/** Gathers the facts about the highest load among some runs. */
export function situationOf(runs: Run[], options: ExplainOptions): Situation {
  const run = chooseRun(runs);
  if (!run) throw new InputError("Cannot explain without a run", "Pass what parseRuns or readRuns gives");
  const entry = entryOf(run);
  const known = [
    ...run.totals.keys(),
    ...(run.points.length === 0 && run.totals.size === 0 ? (run.repository?.models.keys() ?? []) : []),
  ];
  if (entry !== undefined && run.points.length === 0 && known.length > 0 && !known.includes(entry)) {
    throw new InputError(`It has no figures for the model "${entry}"`, suggestName(entry, known), { file: run.name });
  }
  const point = topLevel(run, entry);
  const { inferences, requests } = point.entry ?? {};
  const batchSize =
    run.settings.batchSize ?? (inferences && requests ? Math.max(1, Math.round(inferences / requests)) : 1);
  const level = { runs, run, point, entry, batchSize, gpuCount: gpuCountOf(run, options) };
  const timed = run.points.length > 0 || point.throughput > 0;
  if (!timed) point.throughput = highest(stagesOf(level), ({ stage }) => -stage.ceiling)?.stage.ceiling ?? 0;
  const stages = point.throughput > 0 ? stagesOf(level) : [];

  const typical = ({ latencyMs }: MeasuredPoint) => latencyMs.mean ?? latencyMs.p50;
  const latencyMs = typical(point);
  const fallsBehind = (other: MeasuredPoint) =>
    other.requestRate !== undefined &&
    (other.throughput < T.BEHIND * batchSize * other.requestRate ||
      (typical(other) ?? 0) > T.RUNAWAY_LATENCY * (typical(run.points[0] ?? other) ?? Number.POSITIVE_INFINITY) ||
      other.unstable === true);
  const lighter = highest(
    run.points.filter(
      (other) =>
        other.throughput * loadOf(other) > 0 && loadOf(other) <= loadOf(point) / T.HEAVIER && !fallsBehind(other),
    ),
    ({ throughput }) => throughput,
  );
  const gain = lighter && Math.log(point.throughput / lighter.throughput) / Math.log(loadOf(point) / loadOf(lighter));
  const piledInQueue = stages.some(
    ({ stage, delayMs = 0 }) =>
      stage.queueMs - delayMs > Math.max(T.RUNAWAY_QUEUE_MS, T.RUNAWAY_QUEUE * stage.computeMs),
  );
  const gauges = point.gpus ?? run.gpus?.filter(({ utilization = 0 }) => utilization > T.GAUGE_IDLE);
  return {
    ...level,
    options,
    stages,
    timed,
    latencyMs,
    lighter,
    flat: gain !== undefined && gain < T.FLAT_ELASTICITY && point.throughput < T.FLAT_GAIN * (lighter?.throughput ?? 0),
    overloaded: fallsBehind(point) || (point.requestRate !== undefined && piledInQueue),
    gpuUtilization: highest(gauges ?? [], ({ utilization = -1 }) => utilization)?.utilization,
    ...timeOutsideStages(level, stages, latencyMs),
    gbps: gbpsOf(level),
  };
}
