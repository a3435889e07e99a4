/** How well a fit predicts each point that it is not shown. That chooses between forms of a cost, and sizes the ranges. */
import { clamp, sumOf } from "@tritonsim/core";
import { loss, type Solution } from "./least_squares.ts";
import type { Evaluation } from "./replay.ts";
import { tidy } from "./tidy.ts";

/** Even a perfect model misses a new measurement by about this much, since two measurements differ. */
const LEAST_ERROR = { throughput: 0.015, latency: 0.04 };
/** The error that is taken where no point could be held against the simulation. Each point that could takes from it. */
const UNCHECKED_ERROR = 0.1;
/** The least error of a throughput that no load test has checked, for what counters do not see of a busy server. */
const UNLOADED_ERROR = 0.05;
/** The figure of latency that is judged: the first of these that was measured. */
export const JUDGED_LATENCY = ["p95", "p99", "p90", "mean", "p50"] as const;

/** The errors at points that were left out, one at a time. */
export interface CrossValidation {
  /** Halfway between the loss without each point and with it, since the first holds against a form what it learnt there. */
  loss: number;
  /** Relative standard errors. */
  throughput: number;
  latency: number;
}

/**
 * A point that alone pins a parameter is predicted, when left out, from that parameter's prior. The fit that is kept
 * has no such error, and the alternatives carry what it does have. So leaving out may only multiply an error by this.
 */
const MOST_INFLATION = 4;

function standardError(logRatios: number[], least: number): number {
  if (logRatios.length === 0) return UNCHECKED_ERROR;
  const variance = sumOf(logRatios, (ratio) => Math.min(1, ratio ** 2)) / logRatios.length;
  return tidy(Math.hypot(least, Math.sqrt(variance), UNCHECKED_ERROR / logRatios.length ** 1.5));
}

/** Leaves out each point of a fit in turn. */
export function crossValidate({ leftOut, residuals }: Solution, rows: Evaluation["rows"]): CrossValidation {
  const unseen = [...new Set(rows.map(({ point }) => point))].map((point) => {
    const own = rows.flatMap((row, index) => (row.point === point ? { ...row, index } : []));
    const without = leftOut(own.map(({ index }) => index));
    const errors = own.map((row, at) => {
      const most = MOST_INFLATION * Math.max(1, Math.abs(residuals[row.index] ?? 0));
      return { ...row, residual: clamp(without[at] ?? 0, -most, most) };
    });
    const logRatio = (figure: string) =>
      errors.flatMap((row) => (row.figure === figure ? row.residual * row.error : []));
    return {
      residuals: errors.map(({ residual }) => residual),
      // An open loop's throughput is its rate, which nothing predicts.
      throughput: point.concurrency ? logRatio("throughput") : [],
      // Monitoring seldom reaches the limit. An error in the time of the work would be one in throughput there.
      compute: point.monitored ? logRatio("compute") : [],
      latency: JUDGED_LATENCY.flatMap(logRatio).slice(0, 1),
    };
  });
  const [ofThroughput, ofCompute] = [unseen.flatMap((one) => one.throughput), unseen.flatMap((one) => one.compute)];
  return {
    loss: loss([], [], [...unseen.flatMap((one) => one.residuals), ...residuals]) / 2,
    throughput:
      ofThroughput.length === 0 && ofCompute.length > 0
        ? standardError(ofCompute, UNLOADED_ERROR)
        : standardError(ofThroughput, LEAST_ERROR.throughput),
    latency: standardError(
      unseen.flatMap(({ latency }) => latency),
      LEAST_ERROR.latency,
    ),
  };
}
