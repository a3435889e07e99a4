import { explain } from "../explain.ts";
import type { ExplainOptions, Explanation } from "../explanation.ts";
import type { Timeline } from "./over_time.ts";

/** The findings that speak of a limit. */
const OF_A_LIMIT = /saturated|blocked|batch/;

/**
 * Explains the peak of some monitoring by its counters alone. One reading of the counters takes busy instances for a
 * limit; the time axis knows better, if requests never piled up.
 */
export function explainPeak({ overTime, peakRun }: Timeline, options: ExplainOptions): Explanation {
  const explanation = { ...explain([peakRun], options), run: "The peak" };
  const { throughput = 0, findings } = explanation;
  if (overTime.episodes.length > 0) return explanation;
  return {
    ...explanation,
    bottleneck: { kind: "client", ceiling: throughput },
    certain: true,
    summary: "The load sets the pace.",
    arithmetic: ["A model that batches may be busy all the time and still have room, since its batches can grow."],
    nextLimit: undefined,
    willNotHelp: [],
    findings: findings.filter(({ rule }) => !OF_A_LIMIT.test(rule)),
    measure: [],
  };
}
