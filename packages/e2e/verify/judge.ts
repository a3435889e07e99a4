import { formatPercent, type MeasuredPoint } from "@tritonsim/core";
import type { ClientFigures } from "@tritonsim/simulator";
import { type ConfigChange, describeChange } from "./config_changes.ts";
import { type HostNoise, scaledBy } from "./noise.ts";

/** Latencies that differ by less than this agree, since clients differ from each other by as much. */
const LATENCY_SLACK_MS = 1;

/** Fields whose change brings sharing or batch sizes at which calibration has timed no execution. */
const UNTIMED_FIELDS = /^(instance_group|max_batch_size$|dynamic_batching$)/;

/**
 * - `ok`: the prediction holds.
 * - `noisy`: the measurement cannot tell, or the host can explain the miss.
 * - `config`: it does not hold, and the server does not run the repository's configs.
 * - `mispredicted`: it does not hold, under configs, or beside clients, that the profile was not fitted to.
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
  predicted: ClientFigures;
  /** For an open loop: the share of the server's capacity that is predicted to be used. */
  load?: number | undefined;
  noise?: HostNoise | undefined;
  /** How the server's configs differ from the repository's, and the prediction for the server's. */
  drift?: { changes: ConfigChange[]; predicted: ClientFigures } | undefined;
  /** How they differ from the nearest ones that the profile was fitted to. */
  sinceCalibration: ConfigChange[];
  /** The entry models of other clients, beside which calibration never saw this one's. */
  newNeighbours?: string[] | undefined;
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

function compare(predicted: ClientFigures, measured: MeasuredPoint, options: Tolerances) {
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

/** What the host did, if every miss is within tolerance of what the prediction would be on such a host. */
function blameOnHost({ noise, load }: Observations, result: ReturnType<typeof compare>, worse: boolean) {
  const effect = worse ? noise?.slower : noise?.faster;
  if (!effect?.causes.length) return undefined;
  const scale = scaledBy(worse ? effect.factor : 1 / effect.factor, load);
  const isCovered = (figure: ComparedFigure | undefined, by: number) =>
    !figure ||
    (1 + figure.error >= Math.min(1, by) * (1 - figure.tolerance) &&
      1 + figure.error <= Math.max(1, by) * (1 + figure.tolerance));
  const explains =
    isCovered(result.throughput, scale.throughput) &&
    (result.swamped ? scale.latency === Number.POSITIVE_INFINITY : isCovered(result.latencyMs, scale.latency));
  return explains ? effect.causes.join(", and ") : undefined;
}

/** What a slower server may owe to others, though that is not the verdict. */
function outsideLoad({ measured, noise }: Observations): string {
  const causes = noise?.slower.causes.join(", and ");
  if (causes) return `The host explains only a part: ${causes}`;
  return measured.host
    ? "The host's CPU does not explain it, but another process on the GPU would look the same"
    : "Steady load from another process on the server's host or GPU would look the same";
}

function listChanges(changes: ConfigChange[]): string {
  const more = changes.length > 3 ? `; and ${changes.length - 3} more` : "";
  return `${changes.slice(0, 3).map(describeChange).join("; ")}${more}`;
}

/** Holds one measured level against its prediction, and says what a difference is due to. */
export function judge(evidence: Observations, options: Tolerances = {}): Judgement {
  const { measured, predicted, drift, sinceCalibration, newNeighbours = [] } = evidence;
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
  const worse = result.swamped || (misses(throughput) ? throughput.error < 0 : (latencyMs?.error ?? 0) > 0);
  const noise = [noiseIn(measured, result), blameOnHost(evidence, result, worse)].filter(Boolean).join(", and ");
  if (noise) return conclude("noisy", `${miss}, but ${noise}`);

  const slower = evidence.slowdowns.filter(({ share }) => share > throughput.tolerance);
  const named = slower.map(({ model, share }) => `${model} takes ${formatPercent(share)} longer`).join(", and ");
  const finding = worse && named ? `${miss}: for the same batches, ${named}` : miss;
  const unseen =
    sinceCalibration.length > 0 && `Calibration never saw these configs (${listChanges(sinceCalibration)})`;
  const say = (verdict: Verdict, ...sentences: (string | false)[]) =>
    conclude(verdict, sentences.filter(Boolean).join(". "));
  const isUntimed = newNeighbours.length > 0 || sinceCalibration.some(({ field }) => UNTIMED_FIELDS.test(field));
  if (worse && named && !isUntimed) {
    return say("regression", finding, unseen, outsideLoad(evidence));
  }
  if (notTheRepository) return say("config", `${finding}, and ${notTheRepository}`);
  if (unseen) {
    const advice =
      "Verify the calibrated configs: if they hold, only the prediction missed, so calibrate with this run too";
    return say("mispredicted", finding, unseen, advice);
  }
  if (newNeighbours.length > 0) {
    const advice = "Verify each client alone: if they hold, only the prediction missed, so calibrate with this run too";
    return say("mispredicted", finding, `Calibration never saw it beside ${newNeighbours.join(" and ")}`, advice);
  }
  if (!worse) return say("stale", `${miss}: the server is faster than its profile`, "Calibrate again");
  const advice = "Look at the network and the host, and at whether calibration covered this load";
  return say("regression", `${miss}, though no model's executions are slower`, advice, outsideLoad(evidence));
}

/** The verdict that stands for several. A definite failure outweighs noise. */
export function overallVerdict(parts: readonly { verdict: Verdict }[]): Verdict {
  const order = ["regression", "config", "mispredicted", "stale", "noisy"] as const;
  return order.find((verdict) => parts.some((part) => part.verdict === verdict)) ?? "ok";
}
