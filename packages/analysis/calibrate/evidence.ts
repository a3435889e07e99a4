/** Runs as calibration uses them: each with its configs, its entry model and the points that can be trusted. */
import {
  applySettings,
  type Costs,
  describeLoad,
  findModel,
  formatNumber,
  InputError,
  type MeasuredPoint,
  type Model,
  type ModelMeasurement,
  type Repository,
  type Run,
  runsOfClients,
  type Scenario,
} from "@tritonsim/core";
import { soleEntry } from "@tritonsim/simulator";
import type { KnownCalls } from "../windows/mod.ts";
import { guessRepository } from "./guess_repository.ts";
import { type Monitored, type MonitoredLevel, weighMonitoring } from "./monitored.ts";
import { distrustPoint, distrustRun, hasQueueDelay, isCold } from "./trust.ts";

/** A point that is fitted. */
export interface TrustedPoint extends MeasuredPoint {
  /** A few very slow first requests spoil its means, so only its percentiles count. */
  isCold?: boolean;
  /** It was worked out from the server's counters, so its latency has no transport in it. */
  isInferred?: boolean;
  /** The configs to replay it under, where they are not its run's. */
  replayedUnder?: Repository | undefined;
  /** Set where it is a level of monitoring. */
  monitored?: MonitoredLevel;
}

/** One run, ready to be simulated. */
export interface Evidence {
  run: Run;
  repository: Repository;
  /** All but the load level. */
  scenario: Scenario & { model: string; batchSize: number };
  /** The client that `scenario.model` names, with its work as it was timed, if the run had one. */
  pipelines: Costs["pipelines"];
  points: TrustedPoint[];
  /** Set where the run is monitoring, and no load test. */
  monitored?: Monitored;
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
  gpus?: number | undefined;
  calls?: KnownCalls;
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
  const { inferences = 1, requests = 1 } = totals.get(model) ?? {};
  return {
    model,
    batchSize: settings.batchSize ?? hints.batchSize ?? Math.max(1, Math.round(inferences / requests) || 1),
    shape: [...(settings.shapes?.values() ?? [])].sort((a, b) => b.length - a.length)[0],
    distribution: settings.distribution,
    sequenceLength: settings.sequenceLength,
    sequenceLengthVariation: settings.sequenceLengthVariation,
    protocol: settings.protocol,
    sharedMemory: settings.sharedMemory,
    rateLimit: settings.rateLimit,
    rateLimitResources: settings.rateLimitResources,
  };
}

/**
 * A closed loop's requests can come back so close together that every batch is full although instances are idle. Whether
 * they do turns on microseconds, which say nothing of costs. So where the server counted only full batches, the replay
 * waits for them.
 */
function withFullBatches(repository: Repository, { model, batchSize }: Evidence["scenario"], point: MeasuredPoint) {
  const { max_batch_size: size = 0, dynamic_batching: batcher } = repository.models.get(model)?.config ?? {};
  const isFull =
    size > batchSize &&
    point.entry?.meanBatchSize === size &&
    ((point.concurrency ?? Number.NaN) * batchSize) % size === 0;
  if (!isFull || batcher?.max_queue_delay_microseconds !== 0) return undefined;
  return applySettings(repository, [`${model}.dynamic_batching.max_queue_delay_microseconds=1000000`]);
}

/** One run as evidence, with what was set aside or assumed on the way. */
function weighRun(run: Run, hints: Hints): { evidence: Evidence; setAside: SetAside[]; assumptions?: string[] } {
  if (run.monitoring && run.points.length === 0) return weighMonitoring(run, run.monitoring, hints);
  const model = entryOf(run, hints);
  if (model === undefined)
    throw new InputError("Cannot tell which model was measured", "Name it with `model`", { file: run.name });
  const scenario = scenarioOf(run, model, hints);
  const repository = run.repository ?? guessRepository(run, model, scenario.batchSize);
  const setAside: SetAside[] = [];
  const assumptions: string[] = [];
  const hasDelay = hasQueueDelay(repository);
  const trusted = run.points.flatMap((point, index): TrustedPoint[] => {
    const fault = distrustPoint(point, run, hasDelay);
    const cold = index === 0 && isCold(point);
    const reason = fault ?? (cold ? "a cold start spoils its means, so only its percentiles are used" : undefined);
    if (reason) setAside.push({ run: run.name, load: describeLoad(point), reason });
    return fault ? [] : [{ ...point, isCold: cold, replayedUnder: withFullBatches(repository, scenario, point) }];
  });
  const inferred = run.points.length === 0 ? inferredPoint(run, model) : [];
  for (const { throughput, concurrency } of inferred) {
    assumptions.push(
      `${run.name} has only the server's counters: they fit ${formatNumber(throughput)}/s at concurrency ${concurrency}, which is taken as its load`,
    );
  }
  const { pipeline } = run.settings;
  const pipelines = pipeline && Object.fromEntries([[model, pipeline]]);
  const points = [...trusted, ...inferred];
  return { evidence: { run, repository, scenario, pipelines, points }, setAside, assumptions };
}

/** A run that shared a server can be simulated only where the other clients' models get costs too. */
function withKnownNeighbours(evidence: Evidence[], setAside: SetAside[]): Evidence[] {
  const known = new Set(evidence.flatMap(({ scenario, run }) => [scenario.model, ...run.totals.keys()]));
  const missingIn = ({ run }: Evidence) => run.sharedWith?.find((model) => !known.has(model));
  const lone = evidence.find(missingIn);
  if (!lone) return evidence;
  setAside.push({
    run: lone.run.name,
    reason: `${missingIn(lone)} ran at the same time, and no usable run has its figures`,
  });
  return withKnownNeighbours(
    evidence.filter((one) => one !== lone),
    setAside,
  );
}

/** Sorts runs into what is fitted and what is set aside. */
export function weighRuns(runs: readonly Run[], hints: Hints) {
  const usable: Evidence[] = [];
  const setAside: SetAside[] = [];
  const assumptions: string[] = [];
  const anyHasConfigs = runs.some((run) => run.repository);
  for (const run of runs.flatMap(runsOfClients)) {
    const reason = distrustRun(run, anyHasConfigs);
    if (reason) {
      setAside.push({ run: run.name, reason });
      continue;
    }
    const weighed = weighRun(run, hints);
    setAside.push(...weighed.setAside);
    if (!run.repository && !run.engine) {
      const { repository, scenario } = weighed.evidence;
      const config = findModel(repository, scenario.model).text.split("\n").slice(1).join(" ").trim();
      assumptions.push(`${run.name} has no model_repository beside it, so its config is taken to be: ${config}`);
    }
    assumptions.push(...(weighed.assumptions ?? []));
    if (weighed.evidence.points.length > 0 || run.totals.size > 0 || run.engine) usable.push(weighed.evidence);
  }
  const evidence = withKnownNeighbours(usable, setAside);
  if (evidence.length === 0) {
    const [first] = setAside;
    const fix = "Pass the model repository, and monitoring or the output of perf_analyzer or tritonsim measure";
    throw new InputError(`Cannot calibrate: ${first?.reason ?? "there is no run"}`, fix, { file: first?.run });
  }
  return { evidence, setAside, assumptions };
}
