/** The terms of a plan's promise, and what the answer would be on others. */

import { formatPercent, type Load, type Scenario } from "@tritonsim/core";
import { describeTraffic, type Point, TRAFFIC, untoldTraffic } from "@tritonsim/simulator";
import { candidateOf } from "./candidates.ts";
import { SIDE_EFFORT } from "./confirmation.ts";
import { goalUnder } from "./goal.ts";
import { settle } from "./settle.ts";
import { profileSlowdown, type SlowEnd, slowdownWithout } from "./slow_end.ts";
import { NO_MARGINS, type Trial, type Trials } from "./trials.ts";

/** The share of load that a plan has to spare, unless told. */
export const DEFAULT_LOAD_HEADROOM = 0.1;

/** The length of the runs that show what to expect on other terms. */
const EXPECTED_REQUESTS = 2000;

/** The answer's configs on other terms. */
export interface OtherTerms {
  kind: "no-margins" | "no-headroom" | "measured" | "even" | "synchronized";
  /** As in `without the 10% headroom`. */
  terms: string;
  met: boolean;
  /** The heaviest load that they carry, and if they carry any, what to expect at it. */
  load: Scenario;
  point: Point | undefined;
  /** For the goals `gpus` and `cost`. */
  gpus?: number | undefined;
}

/** What a plan promises: that its SLO holds under all of this at once. */
export interface Terms {
  /** The share of load on top of the answer's. */
  headroom: number;
  /** The factor on every time, which is the slow end of the answer's range. */
  slowdown: number;
  /** Of the one-sided bounds that kept the limits, in a run of so many requests on a seed that the search never used. */
  confidence: number;
  requests: number;
  /** The arrivals that were assumed since the scenario leaves them open. */
  assumed: Pick<Load, "distribution" | "cameraTiming">;
  otherwise: OtherTerms[];
}

/** The measurement that would narrow the slow end most, and the slowdown that would remain. */
function bestMeasurement({ study }: Trials, { slowdown, doubts: [doubt] }: SlowEnd): [string, number] {
  const general = Math.exp(Math.sqrt(Math.max(0, Math.log(slowdown) ** 2 - Math.log(profileSlowdown(study)) ** 2)));
  const particular = doubt ? slowdownWithout(slowdown, doubt.throughput) : slowdown;
  if (doubt && particular < general) return [`after measuring ${doubt.reason}`, particular];
  const how =
    study.profile.origin === "assumed"
      ? "measuring the costs and calibrating"
      : "calibrating on these configs at this load";
  return [`at best, after ${how}`, general];
}

/** The other ways in which arrivals that were left open could come. */
export function otherTraffic({ study, goal }: Trials) {
  const scenario = {
    ...study.scenario,
    ...goal.levels[0],
    distribution: study.scenario.distribution,
    cameraTiming: study.scenario.cameraTiming,
  };
  const assumed = untoldTraffic(scenario, TRAFFIC.production);
  const kinds = assumed.cameraTiming
    ? (["synchronized", "even"] as const)
    : assumed.distribution
      ? (["even"] as const)
      : [];
  return { assumed, others: kinds.map((kind) => ({ kind, traffic: untoldTraffic(scenario, TRAFFIC[kind]) })) };
}

/** The terms of an answer. `gpusFor` counts the GPUs of a fleet. */
export async function termsOf(
  trials: Trials,
  best: Trial,
  slowEnd: SlowEnd,
  gpusFor?: (trial: Trial) => number,
): Promise<Terms> {
  const { headroom } = trials.margins;
  const { slowdown } = best;
  const { assumed, others } = otherTraffic(trials);
  const on = async (kind: OtherTerms["kind"], terms: string, other: Trials): Promise<OtherTerms> => {
    const isBare = kind === "no-margins";
    const { objective } = other.goal;
    const found =
      objective === "throughput" && isBare
        ? ((await other.climb(best, "full")) ?? best)
        : await settle(other, best, isBare ? "full" : "confirm");
    // These runs are shorter than the answer's, and a narrower margin never carries less.
    const isEased = kind !== "even" && kind !== "synchronized" && objective === "load";
    const trial = isEased && best.sloRatio <= 1 && (found.sloRatio > 1 || found.level < best.level) ? best : found;
    const met = trial.sloRatio <= 1;
    const expected = met ? await candidateOf(other, trial, EXPECTED_REQUESTS) : undefined;
    return { kind, terms, met, load: trial.load, point: expected?.point, gpus: met ? gpusFor?.(trial) : undefined };
  };
  const side = trials.but({ effort: SIDE_EFFORT * trials.effort });
  const under = (share: number, factor: number) => side.but({ margins: { headroom: share, slowdown: () => factor } });
  const [measurement, remaining] = bestMeasurement(trials, slowEnd);
  const otherwise = await Promise.all([
    on("no-margins", "without any margin", side.but({ margins: NO_MARGINS })),
    ...(headroom > 0 && slowdown > 1
      ? [on("no-headroom", `without the ${formatPercent(headroom)} headroom`, under(0, slowdown))]
      : []),
    ...(slowdown > 1 ? [on("measured", measurement, under(headroom, remaining))] : []),
    ...others.map(({ kind, traffic }) =>
      on(kind, `with ${describeTraffic(traffic)}`, side.but({ goal: goalUnder(trials.goal, traffic) })),
    ),
  ]);
  return { headroom, slowdown, confidence: 0.95, requests: best.point?.requestCount ?? 0, assumed, otherwise };
}
