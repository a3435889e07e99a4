/** How hard a configuration is pressed against its limits, as one number that a search can walk down. */
import type { Slo } from "@tritonsim/core";
import { type ClientFigures, LATENCY_FIGURES, type Point } from "@tritonsim/simulator";
import type { Outcome } from "./evaluate.ts";

/** The floors of the ways to fail that are worse than any latency, in rising order. */
const OVERLOADED = 1e3;
const RULED_OUT = 1e5;
const OUT_OF_MEMORY = 1e7;

/** Each client's figures beside its limits. An open loop with more load must deliver as much more. */
export function judged(point: Point, slos: readonly Slo[], headroom: number): [ClientFigures, Slo][] {
  return (point.clients ?? [point]).map((figures, index) => {
    const { minThroughput, ...slo } = slos[index] ?? {};
    const factor = figures.concurrency === undefined ? 1 + headroom : 1;
    return [figures, { ...slo, minThroughput: minThroughput && Number((minThroughput * factor).toPrecision(9)) }];
  });
}

function ratioOf({ latencyMs, throughput, droppedShare }: ClientFigures["bound"], slo: Slo): number {
  const { minThroughput = 0, maxDropped = 1 } = slo;
  const ratios = [
    ...LATENCY_FIGURES.map((key) => latencyMs[key] / (slo[`${key}Ms`] ?? Number.NaN)),
    minThroughput / throughput,
    // The offset keeps a limit of no drops at all from making every miss infinite.
    droppedShare > 0 ? (droppedShare + 0.01) / (maxDropped + 0.01) : 0,
  ];
  return Math.min(OVERLOADED, Math.max(...ratios.map((ratio) => ratio || 0)));
}

/**
 * The highest ratio of a figure to its limit, and of a figure's confidence bound. It is at most 1 exactly when the SLO is
 * met and the models fit.
 */
export function sloRatiosOf(
  { point, limits, memory }: Outcome,
  slos: readonly Slo[],
  headroom: number,
  needed: number,
) {
  const both = (ratio: number) => ({ estimate: ratio, bound: ratio });
  const full = memory.find(({ fits }) => !fits);
  if (full) return both(OUT_OF_MEMORY * (1 + Math.log(full.usedMb / (full.limitMb || 1))));
  // The sum shows progress on one of several limits that are all too low.
  if (!point)
    return both(RULED_OUT * limits.reduce((sum, { ceiling }) => sum + (Math.max(0, 1 - ceiling / needed) || 0), 1));
  if (point.overloaded)
    return both(OVERLOADED * (2 - Math.min(1, point.throughput / (needed || (point.offered ?? 1)))));
  const clients = judged(point, slos, headroom);
  return {
    estimate: Math.max(...clients.map(([figures, slo]) => ratioOf(figures, slo))),
    bound: Math.max(...clients.map(([{ bound }, slo]) => ratioOf(bound, slo))),
  };
}
