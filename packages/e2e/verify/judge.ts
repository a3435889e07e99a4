import { formatPercent, type MeasuredPoint } from "@tritonsim/core";
import type { Point } from "@tritonsim/simulator";
import { type ConfigChange, describeChange } from "./config_changes.ts";

/** Latencies that differ by less than this agree, since clients differ from each other by as much. */
const LATENCY_SLACK_MS = 1;

/** Fields whose change brings sharing or batch sizes at which calibration has timed no execution. */
const UNTIMED_FIELDS = /^(instance_group|max_batch_size$|dynamic_batching$)/;

/** Triton's counters show nothing of other processes. */
const OUTSIDE_LOAD = "Steady load from another process on the server's host or GPU would look the same";

/**
 * - `ok`: the prediction holds.
 * - `noisy`: the measurement cannot tell.
 * - `config`: it does not hold, and the server does not run the repository's configs.
 * - `mispredicted`: it does not hold, under configs that the profile was not fitted to.
 * - `regression`: the server is slower than its profile, and no config explains that.
 * - `stale`: the server is faster than its profile, and no config explains that.
 */
export type Verdict = "ok" | "noisy" | "config" | "mispredicted" | "regression" | "stale";

/** How far a measurement may be from its prediction, as a share of the prediction. */
export interface Tolerances {
  /** Default 0.1. */
  tolerance?: number | undefined;
  /** Default 0.25. */
  latencyTolerance?: number | undefined;
  /** The latency that is compared. Default: the mean. */
  percentile?: 50 | 90 | 95 | 99 | undefined;
}

/** One figure, predicted and measured. */
export interface ComparedFigure {
  predicted: number;
  measured: number;
  /** Measured over predicted, less 1. */
  error: number;
  /** How far the measurement's 95% interval reaches either way, as a share of it. */
  spread: number;
  /** The largest error that is allowed. */
  tolerance: number;
}

/** What one load level showed. */
export interface Judgement {
  verdict: Verdict;
  /** Why, for any verdict but `ok`. */
  reason?: string;
  throughput: ComparedFigure;
  /** Absent where either side is overloaded. */
  latencyMs?: ComparedFigure | undefined;
}

/** What is known about one load level. */
export interface Observations {
  measured: MeasuredPoint;
  predicted: Point;
  /** How the server's configs differ from the repository's, and the prediction for the server's. */
  drift?: { changes: ConfigChange[]; predicted: Point } | undefined;
  /** How they differ from the nearest ones that the profile was fitted to. */
  sinceCalibration: ConfigChange[];
  /** Models by how much longer than predicted their executions take, the worst first. */
  slowdowns: { model: string; share: number }[];
}

function comparison(
  predicted: number,
  measured: number,
  spread: number | undefined,
  tolerance: number,
): ComparedFigure {
  return {
    predicted,
    measured,
    error: measured / predicted - 1,
    spread: spread ?? Number.POSITIVE_INFINITY,
    tolerance,
  };
}

const misses = ({ error, tolerance }: ComparedFigure) => !(Math.abs(error) <= tolerance);

/** Whether even the nearer end of the measurement's interval is out of tolerance. */
const missesSurely = ({ error, spread, tolerance }: ComparedFigure) =>
  Math.abs(error) - spread * (1 + error) > tolerance;

function compare(predicted: Point, measured: MeasuredPoint, options: Tolerances) {
  const { tolerance = 0.1, latencyTolerance = 0.25, percentile } = options;
  const spread = measured.throughputRange && measured.throughputRange[1] / measured.throughput - 1;
  const throughput = comparison(predicted.throughput, measured.throughput, spread, tolerance);
  const key = percentile ? (`p${percentile}` as const) : "mean";
  const [predictedMs, measuredMs] = [predicted.latencyMs[key], measured.latencyMs[key]];
  const latencyMs =
    predicted.overloaded || measured.overloaded || measuredMs === undefined
      ? undefined
      : comparison(
          predictedMs,
          measuredMs,
          measured.latencySpread,
          Math.max(latencyTolerance, LATENCY_SLACK_MS / predictedMs),
        );
  const figures = latencyMs ? [throughput, latencyMs] : [throughput];
  const swamped = !!measured.overloaded && !predicted.overloaded;
  return { throughput, latencyMs, figures, swamped, agrees: !swamped && !figures.some(misses) };
}

function describeMiss({ throughput, latencyMs, swamped }: ReturnType<typeof compare>): string {
  const off = (name: string, { error }: ComparedFigure) =>
    `${name} is ${formatPercent(Math.abs(error))} ${error > 0 ? "above" : "below"} the prediction`;
  if (misses(throughput)) return off("Throughput", throughput);
  return latencyMs && !swamped ? off("Latency", latencyMs) : "The server is overloaded, which was not predicted";
}

/** Why a miss may say nothing about the server. */
function noiseIn(measured: MeasuredPoint, { figures, swamped }: ReturnType<typeof compare>): string | undefined {
  if (measured.otherTraffic) return "other clients were using the server";
  if (measured.clientLimited) return "tritonsim was itself the limit";
  if (measured.unstable && !measured.overloaded) return "the figures did not settle";
  return swamped || figures.some(missesSurely) ? undefined : "that is within the measurement's own uncertainty";
}

function listChanges(changes: ConfigChange[]): string {
  const more = changes.length > 3 ? `; and ${changes.length - 3} more` : "";
  return `${changes.slice(0, 3).map(describeChange).join("; ")}${more}`;
}

/** Holds one measured level against its prediction, and says what a difference is due to. */
export function judge(evidence: Observations, options: Tolerances = {}): Judgement {
  const { measured, predicted, drift, sinceCalibration } = evidence;
  const result = compare(predicted, measured, options);
  const { throughput, latencyMs, figures, agrees } = result;
  const conclude = (verdict: Verdict, reason?: string): Judgement => ({ verdict, reason, throughput, latencyMs });
  if (agrees) {
    const vague = figures.some(({ spread, tolerance }) => spread > tolerance);
    return vague ? conclude("noisy", "The measurement varies by more than the tolerance") : conclude("ok");
  }

  const miss = describeMiss(result);
  const notTheRepository = drift && `the server does not run the repository's configs (${listChanges(drift.changes)})`;
  if (drift && compare(drift.predicted, measured, options).agrees) {
    return conclude("config", `${miss}, because ${notTheRepository}`);
  }
  const noise = noiseIn(measured, result);
  if (noise) return conclude("noisy", `${miss}, but ${noise}`);

  const worse = result.swamped || (misses(throughput) ? throughput.error < 0 : (latencyMs?.error ?? 0) > 0);
  const slower = evidence.slowdowns.filter(({ share }) => share > throughput.tolerance);
  const named = slower.map(({ model, share }) => `${model} takes ${formatPercent(share)} longer`).join(", and ");
  const finding = worse && named ? `${miss}: for the same batches, ${named}` : miss;
  const unseen =
    sinceCalibration.length > 0 && `Calibration never saw these configs (${listChanges(sinceCalibration)})`;
  const say = (verdict: Verdict, ...sentences: (string | false)[]) =>
    conclude(verdict, sentences.filter(Boolean).join(". "));
  if (worse && named && !sinceCalibration.some(({ field }) => UNTIMED_FIELDS.test(field))) {
    return say("regression", finding, unseen, OUTSIDE_LOAD);
  }
  if (notTheRepository) return say("config", `${finding}, and ${notTheRepository}`);
  if (unseen) {
    const advice =
      "Verify the calibrated configs: if they hold, only the prediction missed, so calibrate with this run too";
    return say("mispredicted", finding, unseen, advice);
  }
  if (!worse) return say("stale", `${miss}: the server is faster than its profile`, "Calibrate again");
  const advice = "Look at the network and the host, and at whether calibration covered this load";
  return say("regression", `${miss}, though no model's executions are slower`, advice, OUTSIDE_LOAD);
}

/** The verdict that stands for several. A definite failure outweighs noise. */
export function overallVerdict(parts: readonly { verdict: Verdict }[]): Verdict {
  const order = ["regression", "config", "mispredicted", "stale", "noisy"] as const;
  return order.find((verdict) => parts.some((part) => part.verdict === verdict)) ?? "ok";
}
