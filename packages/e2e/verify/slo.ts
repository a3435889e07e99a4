import type { Latency, MeasuredPoint, Slo } from "@tritonsim/core";
import { describeLoad } from "@tritonsim/core";
import { sloMisses } from "@tritonsim/simulator";

/** What a measured point and a predicted one have in common. */
export type Figures = Pick<
  MeasuredPoint,
  "concurrency" | "requestRate" | "cameras" | "throughput" | "latencyMs" | "overloaded" | "droppedShare"
> & { clients?: (Figures & { model: string })[] };

/** A latency that a run does not give cannot be shown to meet a limit. */
const UNKNOWN: Latency = { mean: Infinity, p50: Infinity, p90: Infinity, p95: Infinity, p99: Infinity };

function missesAt(point: Figures, slo: Slo | undefined, label: string): string[] {
  const figures = { overloaded: false, droppedShare: 0, ...point, latencyMs: { ...UNKNOWN, ...point.latencyMs } };
  return (slo ? sloMisses(figures, slo) : []).map((miss) => `At ${label}, the SLO is missed: ${miss}`);
}

/** The ways in which a run or a prediction misses its SLOs, in words. There is one for all clients, or one for each. */
export function missesOf({ points }: { points: Figures[] }, ...slos: (Slo | undefined)[]): string[] {
  return points.flatMap(
    (point) =>
      point.clients?.flatMap((client, index) =>
        missesAt(client, slos[slos.length > 1 ? index : 0], `${describeLoad(client)} of ${client.model}`),
      ) ?? missesAt(point, slos[0], describeLoad(point)),
  );
}
