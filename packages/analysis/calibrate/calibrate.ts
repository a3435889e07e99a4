import {
  type CalibrationRun,
  type Call,
  type Costs,
  InputError,
  type Latency,
  type MeasuredPoint,
  median,
  noiseOfRun,
  overrideCosts,
  PROFILE_VERSION,
  type Profile,
  type Run,
  suggestName,
  sumOf,
} from "@tritonsim/core";
import { type Point, usedModels } from "@tritonsim/simulator";
import { JUDGED_LATENCY } from "./cross_validation.ts";
import { type CalibrationData, costForms } from "./data.ts";
import { type Evidence, type SetAside, weighRuns } from "./evidence.ts";
import { fit } from "./fit.ts";
import { measuredHost, memoryCosts } from "./host.ts";
import { isConvincing } from "./least_squares.ts";
import { monitoringAssumptions } from "./monitored.ts";
import { bestNextRun, type NextRun } from "./next_run.ts";
import { asAlternatives, openQuestions } from "./open_questions.ts";
import { withOrigins } from "./origins.ts";
import { replay } from "./replay.ts";
import { settledData } from "./settle.ts";
import { findTraffic } from "./traffic.ts";
import { Unknowns } from "./unknowns.ts";

/** The share of the work on monitoring that comes before the fit. */
const SETTLING_SHARE = 0.5;

/** What the runs' files may not tell. */
export interface CalibrateOptions {
  /** The entry model. Default: the one that the files name, or that nothing calls. */
  model?: string;
  /** Items in a request. Default: what the files tell, or 1. */
  batchSize?: number;
  /** The cores of the host that was measured. Default: no limit, unless the runs show one. */
  hostCores?: number;
  /** Its GPUs. Default: those in the metrics, or 1. */
  gpus?: number;
  /** BLS calls by caller, in place of those that its Python files suggest. A rate or rows left out are measured. */
  calls?: Record<string, Call[]>;
  /** Is told how far the fit is, from 0 to 1. */
  onProgress?: (share: number) => void;
}

/** A measured point beside the profile's prediction of it. */
export interface FittedPoint {
  run: string;
  concurrency?: number;
  requestRate?: number;
  /** For a level of monitoring: the windows in it. Its latency is then the time in the server, measured and predicted. */
  windows?: number;
  /** For such a level: the mean items in an execution, over the models that have a batcher. */
  batchSize?: { measured: number; predicted: number };
  measured: { throughput: number; latencyMs: Partial<Latency> };
  predicted: { throughput: number; latencyMs: Latency };
  /** Predicted over measured, less 1. */
  throughputError: number;
  /** The same for p95, or else the figure of latency that was measured. */
  latencyFigure?: keyof Latency;
  latencyError?: number;
}

/** A profile, and how far to trust it. */
export interface Calibration {
  profile: Profile;
  /** How well it reproduces its own runs. The errors are medians of sizes, absent without a point; monitoring has none in throughput. */
  fit: { points: FittedPoint[]; throughputError?: number; latencyError?: number };
  assumptions: string[];
  setAside: SetAside[];
  nextRun?: NextRun;
}

function batchSizes({ repository }: Evidence, { models }: MeasuredPoint, simulated: Point): FittedPoint["batchSize"] {
  const both = Object.entries(simulated.models).flatMap(([name, { meanBatchSize: predicted }]) => {
    const { inferences, meanBatchSize: measured } = models.get(name) ?? {};
    const { dynamic_batching, sequence_batching } = repository.models.get(name)?.config ?? {};
    return (dynamic_batching ?? sequence_batching) && inferences && measured && predicted
      ? { inferences, measured, predicted }
      : [];
  });
  const mean = (size: "measured" | "predicted") =>
    sumOf(both, ({ inferences }) => inferences) / sumOf(both, (one) => one.inferences / one[size]);
  return both.length > 0 ? { measured: mean("measured"), predicted: mean("predicted") } : undefined;
}

function fittedPoints({ points }: CalibrationData, costs: Costs): FittedPoint[] {
  return points.flatMap(({ evidence, point }) => {
    const simulated = replay(evidence, point, costs);
    if (!simulated) return [];
    const { concurrency, requestRate, throughput, latencyMs, monitored } = point;
    const inServer = { ...simulated.latencyMs, mean: simulated.latencyMs.mean - simulated.transportMs };
    // Below capacity a rate is answered in full, and the rest is the simulation's chance.
    const answered =
      simulated.overloaded || simulated.droppedShare > 0 || monitored?.clients.some((one) => one.concurrency)
        ? simulated.throughput
        : throughput;
    const predicted = monitored ? { throughput: answered, latencyMs: inServer } : simulated;
    const latencyFigure = JUDGED_LATENCY.find((figure) => latencyMs[figure]);
    return {
      run: evidence.run.name,
      concurrency,
      requestRate,
      ...(monitored && { windows: monitored.level.windows.length, batchSize: batchSizes(evidence, point, simulated) }),
      measured: { throughput, latencyMs },
      predicted: { throughput: predicted.throughput, latencyMs: predicted.latencyMs },
      throughputError: predicted.throughput / throughput - 1,
      latencyFigure,
      latencyError: latencyFigure && predicted.latencyMs[latencyFigure] / (latencyMs[latencyFigure] ?? 0) - 1,
    };
  });
}

function recordOf({ run, repository, scenario, points }: Evidence, costs: Costs): CalibrationRun {
  return {
    // The folders above a run are the user's own business.
    name: run.name.split(/[/\\]/).findLast(Boolean) ?? run.name,
    model: scenario.model,
    batchSize: scenario.batchSize,
    configs: Object.fromEntries(usedModels(repository, costs, scenario).map(({ name, text }) => [name, text])),
    ...(run.sharedWith && { sharedWith: run.sharedWith }),
    ...noiseOfRun(points),
    points: points
      .filter(({ isInferred, beside }) => !isInferred && !beside)
      .map(({ concurrency, requestRate, throughput, latencyMs }) => ({
        ...(concurrency ? { concurrency } : { requestRate }),
        throughput,
        latencyMs,
      })),
  };
}

/**
 * Fits a profile to measured runs. What the server timed with nothing else running is taken as it is; the rest is fitted
 * by simulating the runs. The same runs always give the same profile: the fit takes at most 24 points, and a fixed
 * budget of simulated requests.
 *
 * - A window's mean time is that of a batch larger than its mean batch, since Triton charges each request its whole
 *   batch. Simulating the same rates gives the difference, and the waiting for GPUs and cores, which is taken out.
 *   Arrivals are taken as Poisson, even or bursty, whichever gives the counted queues.
 * - Calls are the callee's requests and items for each of the caller's. Callees come from the text of the Python
 *   files, traces, and perf_analyzer's `--bls-composing-models`.
 * - Overlap on a GPU comes from a run with two instances, or the GPU's gauge. Otherwise a second instance is taken to
 *   add up to a half at the smallest batch, and under monitoring a fifth.
 * - Memory comes from the GPU's gauge, the same for all models. A CPU gauge that does not follow the load is a bound.
 * - LibTorch before 22.08 books its kernels under output, which then counts as infer. TensorRT books waiting under its
 *   copies, so only the quickest counts.
 */
export function calibrate(runs: readonly Run[], options: CalibrateOptions = {}): Calibration {
  const given = Object.entries(options.calls ?? {}).map(([name, calls]) => [name, { calls }] as const);
  const { evidence, setAside, assumptions } = weighRuns(runs, { ...options, calls: Object.fromEntries(given) });
  const known = new Set(evidence.flatMap(({ repository }) => [...repository.models.keys()]));
  for (const [name] of given) {
    if (!known.has(name))
      throw new InputError(`Cannot find the caller "${name}" in the runs`, suggestName(name, known));
  }
  const { traffic, assumptions: ofTraffic } = findTraffic(
    evidence,
    Object.fromEntries([...evidence.flatMap(({ monitored }) => Object.entries(monitored?.calls ?? {})), ...given]),
  );
  const host = measuredHost(evidence, { cores: options.hostCores, gpus: options.gpus });
  const settling = evidence.some(({ monitored }) => monitored) ? SETTLING_SHARE : 0;
  const forms = costForms(settledData(evidence, traffic, host, (share) => options.onProgress?.(settling * share)));
  const { unknowns, solution } = forms
    .map((form, index) => {
      const own = new Unknowns(form);
      return {
        unknowns: own,
        solution: fit(own, (share) =>
          options.onProgress?.(settling + ((1 - settling) * (index + share)) / forms.length),
        ),
      };
    })
    .reduce((best, other) => (isConvincing(other.solution.unseen.loss, best.solution.unseen.loss) ? other : best));
  const { data } = unknowns;
  const costs = withOrigins(overrideCosts(unknowns.costs(solution), memoryCosts(data)), unknowns, solution);

  const points = fittedPoints(data, costs);
  const questions = openQuestions(unknowns, solution);
  const profile: Profile = {
    version: PROFILE_VERSION,
    ...costs,
    uncertainty: {
      throughput: solution.unseen.throughput,
      latency: solution.unseen.latency,
      alternatives: asAlternatives(questions),
    },
    runs: evidence.map((one) => recordOf(one, costs)),
  };
  const unsplit = data.models.filter(({ basis }) => basis === "client").map(({ name }) => `"${name}"`);
  return {
    profile,
    fit: {
      points,
      throughputError: median(
        points.map(({ throughputError, windows }) => (windows ? undefined : Math.abs(throughputError))),
      ),
      latencyError: median(points.map(({ latencyError = Number.NaN }) => Math.abs(latencyError))),
    },
    assumptions: [
      ...assumptions,
      ...data.evidence.flatMap(monitoringAssumptions),
      ...ofTraffic,
      ...(unsplit.length > 0
        ? [
            `The server gave no times for ${unsplit.join(", ")}, so the client's figures decide them, and copies count as infer`,
          ]
        : []),
      ...(solution.host.cores === undefined ? ["The host's cores are taken to be no limit: give `host.cores`"] : []),
      ...questions.flatMap(({ assumption }) => assumption ?? []),
    ],
    setAside,
    nextRun: bestNextRun(profile, questions),
  };
}
