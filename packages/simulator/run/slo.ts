import { formatNumber, formatPercent, type Slo } from "@tritonsim/core";
import type { Point } from "./prediction.ts";

/** The figures of latency that a point has, and that an SLO can limit. */
export const LATENCY_FIGURES = ["mean", "p50", "p90", "p95", "p99"] as const;

/** The ways in which a point misses an SLO, in words. An overloaded point misses any. */
export function sloMisses(
  point: Pick<Point, "throughput" | "latencyMs" | "overloaded" | "droppedShare">,
  slo: Slo,
): string[] {
  if (point.overloaded) return ["it is overloaded"];
  const { minThroughput = 0, maxDropped = 1 } = slo;
  const misses = LATENCY_FIGURES.flatMap((figure) => {
    const [ms, limitMs] = [point.latencyMs[figure], slo[`${figure}Ms`]];
    return limitMs !== undefined && ms > limitMs
      ? `${figure} latency is ${formatNumber(ms)} ms, above ${limitMs} ms`
      : [];
  });
  if (point.throughput < minThroughput)
    misses.push(`throughput is ${formatNumber(point.throughput)}/s, below ${minThroughput}/s`);
  if (point.droppedShare > maxDropped) {
    misses.push(
      `${formatPercent(point.droppedShare, 1)} of requests are dropped, above ${formatPercent(maxDropped, 1)}`,
    );
  }
  return misses;
}
