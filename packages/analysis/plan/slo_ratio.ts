/** How hard a configuration is pressed against its limits, as one number that a search can walk down. */
import type { Slo } from "@tritonsim/core";
import { LATENCY_FIGURES } from "@tritonsim/simulator";
import type { Outcome } from "./evaluate.ts";

/** The floors of the ways to fail that are worse than any latency, in rising order. */
const OVERLOADED = 1e3;
const RULED_OUT = 1e5;
const OUT_OF_MEMORY = 1e7;

/** The highest ratio of a figure to its limit. It is at most 1 exactly when the SLO is met and the models fit. */
export function sloRatioOf({ point, limits, memory }: Outcome, slo: Slo, offeredThroughput: number): number {
  const full = memory.find(({ fits }) => !fits);
  if (full) return OUT_OF_MEMORY * (1 + Math.log(full.usedMb / (full.limitMb || 1)));
  // The sum shows progress on one of several limits that are all too low.
  if (!point)
    return RULED_OUT * limits.reduce((sum, { ceiling }) => sum + Math.max(0, 1 - ceiling / offeredThroughput), 1);
  if (point.overloaded) return OVERLOADED * (2 - Math.min(1, point.throughput / (offeredThroughput || 1)));
  const { minThroughput = 0, maxDropped = 1 } = slo;
  const ratios = [
    ...LATENCY_FIGURES.map((key) => point.latencyMs[key] / (slo[`${key}Ms`] ?? NaN)),
    minThroughput / point.throughput,
    // The offset keeps a limit of no drops at all from making every miss infinite.
    point.droppedShare > 0 ? (point.droppedShare + 0.01) / (maxDropped + 0.01) : 0,
  ];
  return Math.min(OVERLOADED, Math.max(...ratios.map((ratio) => ratio || 0)));
}
