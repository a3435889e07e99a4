/** How much slower than predicted a configuration may prove: the slow end of its range. */
import { clamp, type Scenario } from "@tritonsim/core";
import { type ClientFigures, type Point, type Sensitivity, Z90 } from "@tritonsim/simulator";
import type { Evaluator, Study } from "./evaluate.ts";
import { type Choice, editsOf, settingsOf } from "./space.ts";
import { allSlowed, asScenario, costsUnder, NO_OPEN_LOOP } from "./what_if.ts";

/** The length of the runs that weigh a profile's alternatives, and the most requests in flight in them. */
const PROBE_EFFORT = 0.2;
const MOST_IN_FLIGHT = 256;

/** A configuration's slow end. */
export interface SlowEnd {
  /** The factor on every time. */
  slowdown: number;
  /** What the profile leaves open about this configuration, the largest first. */
  doubts: Sensitivity[];
}

/** The factor on every time that the profile's own error gives, whatever the configs. */
export function profileSlowdown({ profile: { uncertainty } }: Study): number {
  return Math.exp(Z90 * (uncertainty?.throughput ?? uncertainty?.latency ?? 0));
}

/** The fields of a scenario that make every cost of a study slower. By default, by the profile's own error. */
export function slowEndOf(study: Study, slowdown = profileSlowdown(study)): Scenario {
  return slowdown === 1 ? {} : asScenario(allSlowed(costsUnder(study, {}), slowdown), {});
}

/** The slowdown that would remain if one doubt, of this relative size, were settled. */
export function slowdownWithout(slowdown: number, doubt: number): number {
  return Math.exp(Math.sqrt(Math.max(0, Math.log(slowdown) ** 2 - (Z90 * Math.log1p(doubt)) ** 2)));
}

/** A closed loop with as many requests in flight as a point has when it is at its slowest. */
function closedLoopLike({ clients }: Scenario, point: Point): Scenario {
  const closed = ({ concurrency, requestRate, requestCount, latencyMs }: ClientFigures) => {
    const inFlight = ((requestRate ?? requestCount / point.simulatedSeconds) * latencyMs.p99) / 1000;
    return { ...NO_OPEN_LOOP, concurrency: clamp(concurrency ?? (Math.round(inFlight) || 1), 1, MOST_IN_FLIGHT) };
  };
  if (!clients) return closed(point);
  return { clients: clients.map((client, index) => ({ ...client, ...closed(point.clients?.[index] ?? point) })) };
}

/**
 * Finds each configuration's slow end once: its throughput over the low end of that throughput's range, in a closed loop
 * that is as busy as `point`. So one that leans on what was never measured is planned with a wider margin.
 */
export function slowEnds(study: Study, evaluate: Evaluator, load: Scenario, point: Point | undefined) {
  const usual = { slowdown: profileSlowdown(study), doubts: [] };
  const probe = async (choice: Choice): Promise<SlowEnd> => {
    if (!point || !study.profile.uncertainty?.alternatives?.length) return usual;
    const scenario = { ...load, ...closedLoopLike(study.scenario, point), requests: undefined };
    const [outcome] = await evaluate([{ edits: editsOf(choice), scenario, effort: PROBE_EFFORT, ranges: true }]);
    if (!outcome?.point) return usual;
    const { throughput, throughputRange, bound, doubts } = outcome.point;
    const variance = Math.log(throughput / throughputRange[0]) ** 2 - Math.log(throughput / bound.throughput) ** 2;
    return { slowdown: Math.max(usual.slowdown, Math.exp(Math.sqrt(variance)) || 1), doubts };
  };
  const known = new Map<string, Promise<SlowEnd>>();
  return (choice: Choice): Promise<SlowEnd> => {
    const key = settingsOf(choice).join();
    const found = known.get(key) ?? probe(choice);
    known.set(key, found);
    return found;
  };
}
