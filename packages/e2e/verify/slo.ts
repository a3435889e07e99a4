import type { Latency, MeasuredPoint, Slo } from "@tritonsim/core";
import { describeLoad } from "@tritonsim/core";
import { sloMisses } from "@tritonsim/simulator";

/** What a measured point and a predicted one have in common. */
export type Figures = Pick<
  MeasuredPoint,
  "concurrency" | "requestRate" | "cameras" | "throughput" | "latencyMs" | "overloaded" | "droppedShare"
>;

/** A latency that a run does not give cannot be shown to meet a limit. */
const UNKNOWN: Latency = { mean: Infinity, p50: Infinity, p90: Infinity, p95: Infinity, p99: Infinity };

/** The ways in which a run or a prediction misses an SLO, in words. */
export function missesOf({ points }: { points: Figures[] }, slo: Slo): string[] {
  return points.flatMap((point) => {
    const figures = { overloaded: false, droppedShare: 0, ...point, latencyMs: { ...UNKNOWN, ...point.latencyMs } };
    return sloMisses(figures, slo).map((miss) => `At ${describeLoad(point)}, the SLO is missed: ${miss}`);
  });
}
