/** Runs as calibration uses them: each with its configs, its entry model and the points that can be trusted. */
import {
  findModel,
  formatNumber,
  formatPercent,
  InputError,
  type MeasuredPoint,
  type Model,
  type ModelMeasurement,
  parseRepository,
  type Repository,
  type Run,
  type Scenario,
} from "@tritonsim/core";
import { soleEntry } from "../deployment/graph.ts";
import { describeLoad } from "../predict/describe.ts";

/** Throughput may rise this much faster than concurrency before the lower point is doubted. */
const SUPERLINEAR = 1.15;
/** The share of late sends from which a rate was not the rate asked for. */
const MAX_LATE_SHARE = 0.05;

/** A point that is fitted. */
export interface TrustedPoint extends MeasuredPoint {
  /** A few very slow first requests spoil its means, so only its percentiles count. */
  isCold?: boolean;
  /** It was worked out from the server's counters, so its latency has no transport in it. */
  isInferred?: boolean;
}

/** One run, ready to be simulated. */
export interface Evidence {
  run: Run;
  repository: Repository;
  /** All but the load level. */
  scenario: Scenario & { model: string; batchSize: number };
  points: TrustedPoint[];
}

/** Something that was measured and not used. */
export interface SetAside {
  run: string;
  /** Absent for a whole run. */
  load?: string;
  reason: string;
}

/** What the caller knows of the runs. A run's own files win. */
export interface Hints {
  model?: string | undefined;
  batchSize?: number | undefined;
}

/** What a point or a whole run says of one model. */
export function figuresOf(
  { run, scenario }: Evidence,
  name: string,
  point?: MeasuredPoint,
): ModelMeasurement | undefined {
  if (!point) return run.totals.get(name);
  return (name === scenario.model ? point.entry : undefined) ?? point.models.get(name);
}

/** The simplest config that could have given a run which was saved without one. */
function guessRepository(run: Run, name: string, batchSize: number): Repository {
  const own = [run.totals.get(name), ...run.points.map(({ entry }) => entry)];
  const sizes = own.flatMap((figures) => [
    figures?.meanBatchSize ?? 0,
    ...(figures?.batches ?? []).map((batch) => batch.batchSize),
  ]);
  const largest = Math.ceil(Math.max(batchSize, ...sizes));
  const busy = run.points.map(
    ({ throughput, entry }) => (throughput * (entry?.computeMs ?? 0)) / 1000 / (entry?.meanBatchSize ?? batchSize),
  );
  const maxBatch = Math.max(largest, ...(run.engine?.batches ?? []).map((batch) => batch.batchSize));
  const text = [
    `backend: "${run.engine ? "tensorrt" : "unknown"}"`,
    `max_batch_size: ${maxBatch}`,
    `instance_group [ { count: ${Math.min(64, Math.max(1, ...busy.map(Math.round)))} } ]`,
    ...(largest > batchSize ? ["dynamic_batching { }"] : []),
  ];
  return parseRepository([{ name, text: `${text.join("\n")}\n`, autoComplete: false }]);
}

function entryOf(run: Run, hints: Hints): string | undefined {
  const named = run.settings.model ?? hints.model;
  if (named !== undefined) return named;
  if (!run.repository) return run.totals.size === 1 ? [...run.totals.keys()][0] : run.engine?.network;
  // Models that got no request, and those named as callees, cannot be the entry.
  const isIdle = (model: Model) => run.totals.size > 0 && !run.totals.has(model.name);
  const models = [...run.repository.models].filter(
    ([name, model]) => !isIdle(model) && !run.settings.callees?.includes(name),
  );
  return soleEntry({ ...run.repository, models: new Map(models) });
}

function isSuperlinear(point: MeasuredPoint, points: readonly MeasuredPoint[]): boolean {
  const perWorker = ({ throughput, concurrency }: MeasuredPoint) => throughput / (concurrency ?? Number.NaN);
  return points.some(
    (other) => (other.concurrency ?? 0) > (point.concurrency ?? 0) && perWorker(other) > SUPERLINEAR * perWorker(point),
  );
}

/** Why a point says nothing about the server, if so. Only a queue delay can make more requests in flight each go faster. */
function distrust(point: MeasuredPoint, { points }: Run, hasDelay: boolean): string | undefined {
  if (!(point.throughput > 0) || !(point.concurrency ?? point.requestRate)) return "nothing was answered";
  if (point.unstable) return "it never settled";
  if (point.clientLimited) return "the client was the limit";
  if (point.otherTraffic) return "the server had other traffic";
  if (point.overloaded) return "it was overloaded, so its latency only tells how long it ran";
  if ((point.lateShare ?? 0) > MAX_LATE_SHARE)
    return `${formatPercent(point.lateShare ?? 0)} of its requests were sent late, so the client was the limit`;
  if (!hasDelay && isSuperlinear(point, points))
    return "throughput grows faster than concurrency from here, which fixed costs cannot do";
  return undefined;
}

/** A spread wider than the distance from the median to p99 takes a few requests far beyond p99. */
function isCold({
  latencyMs: { mean = 0, p50 = 0, p99 = Number.POSITIVE_INFINITY },
  latencyDeviationMs = 0,
}: MeasuredPoint): boolean {
  return latencyDeviationMs > p99 - p50 && mean > 1.03 * p50;
}

/** With counters alone, Little's law gives the requests that were in flight. */
function inferredPoint(run: Run, model: string): TrustedPoint[] {
  const entry = run.totals.get(model);
  if (!run.totalSeconds || !entry?.requests || !entry.serverMs) return [];
  const inFlight = (entry.requests * entry.serverMs) / 1000 / run.totalSeconds;
  if (inFlight < 0.5) return [];
  const throughput = (entry.inferences ?? entry.requests) / run.totalSeconds;
  return [
    {
      concurrency: Math.ceil(inFlight - 0.05),
      throughput,
      latencyMs: { mean: entry.serverMs },
      entry,
      models: run.totals,
      isInferred: true,
    },
  ];
}

function scenarioOf({ settings, totals }: Run, model: string, hints: Hints): Evidence["scenario"] {
  const {
    distribution,
    sequenceLength,
    sequenceLengthVariation,
    sharedMemory,
    rateLimit,
    rateLimitResources,
    pipeline,
  } = settings;
  const { inferences = 1, requests = 1 } = totals.get(model) ?? {};
  const batchSize = settings.batchSize ?? hints.batchSize ?? Math.max(1, Math.round(inferences / requests) || 1);
  const shape = [...(settings.shapes?.values() ?? [])].sort((a, b) => b.length - a.length)[0];
  const overrides = pipeline && { pipelines: Object.fromEntries([[model, pipeline]]) };
  return {
    model,
    batchSize,
    shape,
    distribution,
    sequenceLength,
    sequenceLengthVariation,
    sharedMemory,
    rateLimit,
    rateLimitResources,
    overrides,
  };
}

/** Sorts runs into what is fitted and what is set aside. */
export function weighRuns(runs: readonly Run[], hints: Hints) {
  const evidence: Evidence[] = [];
  const setAside: SetAside[] = [];
  const assumptions: string[] = [];
  const hasConfigs = runs.some((run) => run.repository);
  for (const run of runs) {
    const skip = (reason: string, load?: string) => setAside.push({ run: run.name, load, reason });
    if (run.points.length === 0 && run.totals.size === 0 && !run.engine) skip("it holds no measurement");
    else if (run.sharedWith?.length)
      skip(`${run.sharedWith.join(" and ")} ran at the same time, under a load of its own`);
    else if (
      !run.repository &&
      !run.engine &&
      (hasConfigs || run.totals.size > 1 || run.points.some(({ models }) => models.size > 0))
    ) {
      skip("the configs that it ran under are unknown");
    } else {
      const model = entryOf(run, hints);
      if (model === undefined)
        throw new InputError("Cannot tell which model was measured", "Name it with -m", { file: run.name });
      const scenario = scenarioOf(run, model, hints);
      const repository = run.repository ?? guessRepository(run, model, scenario.batchSize);
      if (!run.repository && !run.engine) {
        const config = findModel(repository, model).text.split("\n").slice(1).join(" ").trim();
        assumptions.push(`${run.name} has no model_repository beside it, so its config is taken to be: ${config}`);
      }
      const hasDelay = [...repository.models.values()].some(({ config }) =>
        [config.dynamic_batching, config.sequence_batching?.oldest, config.sequence_batching?.direct].some(
          (batcher) => batcher?.max_queue_delay_microseconds,
        ),
      );
      const points = run.points.flatMap((point, index): TrustedPoint[] => {
        const reason = distrust(point, run, hasDelay);
        const cold = index === 0 && isCold(point);
        if (reason) skip(reason, describeLoad(point));
        else if (cold) skip("a cold start spoils its means, so only its percentiles are used", describeLoad(point));
        return reason ? [] : [{ ...point, isCold: cold }];
      });
      const inferred = run.points.length === 0 ? inferredPoint(run, model) : [];
      for (const { throughput, concurrency } of inferred) {
        assumptions.push(
          `${run.name} has only the server's counters: they fit ${formatNumber(throughput)}/s at concurrency ${concurrency}, which is taken as its load`,
        );
      }
      if (points.length > 0 || run.totals.size > 0 || run.engine)
        evidence.push({ run, repository, scenario, points: [...points, ...inferred] });
    }
  }
  if (evidence.length === 0) {
    const [first] = setAside;
    const fix = "Pass a folder that holds model_repository and the output of perf_analyzer or tritonsim measure";
    throw new InputError(`Cannot calibrate: ${first?.reason ?? "there is no run"}`, fix, { file: first?.run });
  }
  return { evidence, setAside, assumptions };
}
