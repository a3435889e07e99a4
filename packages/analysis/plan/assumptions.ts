/** What the size of a fleet rests on. */
import { type Costs, formatPercent, lookUp } from "@tritonsim/core";
import { type FleetOptions, type Sizing, serversFor } from "./fleet.ts";
import { goalUnder } from "./goal.ts";
import { settle } from "./settle.ts";
import type { Trial, Trials } from "./trials.ts";
import { asScenario, costsUnder, slowed } from "./what_if.ts";

/** How much slower each model is tried, and how many of the models and of the profile's open questions. */
const SLOWDOWN = 0.2;
const MOST_TRIED = 6;

/** Something that might be otherwise, and the GPUs that would then be needed. */
export interface Assumption {
  /** As in `detector takes 20% longer`. */
  otherwise: string;
  /** Absent if no number of GPUs would do. */
  gpus: number | undefined;
}

function otherConditions(main: Sizing, other: Sizing): Assumption[] {
  const differences = [
    ...(other.cameraTiming === main.cameraTiming ? [] : [`the cameras are ${other.cameraTiming}`]),
    ...(other.isPeak === main.isPeak ? [] : ["the peak need not be served"]),
  ];
  return differences.length === 1 ? differences.map((otherwise) => ({ otherwise, gpus: other.hardware?.gpus })) : [];
}

/** Each assumption of the first sizing, from the one that moves its GPUs most. Each keeps its configs and its margins. */
export async function weighAssumptions(
  trials: Trials,
  best: Trial,
  [main, ...others]: Sizing[],
  options: FleetOptions,
): Promise<Assumption[]> {
  const { study, goal } = trials;
  const planned = main?.hardware?.gpus;
  if (!main || planned === undefined) return [];
  const costs = costsUnder(study, best.load);
  const slower = Object.entries(main.server.point.models)
    .sort(([, a], [, b]) => b.computeMs * b.requestsPerEntry - a.computeMs * a.requestsPerEntry)
    .flatMap(([name, { instances }]): [string, Costs][] => {
      const cost = instances > 0 && lookUp(costs.models, name);
      const otherwise = `${name} takes ${formatPercent(SLOWDOWN)} longer`;
      return cost ? [[otherwise, { models: { [name]: slowed(cost, 1 + SLOWDOWN) } }]] : [];
    });
  const reasons = main.server.point.doubts.slice(0, MOST_TRIED).map(({ reason }) => reason);
  const alternatives = (study.profile.uncertainty?.alternatives ?? [])
    .filter(({ reason }) => reasons.includes(reason))
    .map((other): [string, Costs] => [`the profile is off on ${other.reason}`, other]);
  const margins = { ...trials.margins, slowdown: () => best.slowdown };
  const tried = [...alternatives, ...slower.slice(0, MOST_TRIED)].map(async ([otherwise, changes]) => {
    const other = trials.but({ goal: goalUnder(goal, asScenario(costs, changes)), margins });
    const trial = await settle(other, best, "full");
    // The plan itself had to pass a stricter test, so only what needs more GPUs tells something.
    return {
      otherwise,
      gpus: trial.sloRatio <= 1 ? Math.max(planned, serversFor(other, trial, options).gpus) : undefined,
    };
  });
  const found = [...others.flatMap((other) => otherConditions(main, other)), ...(await Promise.all(tried))];
  const shift = ({ gpus }: Assumption) => Math.abs((gpus ?? Number.MAX_VALUE) - planned);
  found.sort((a, b) => shift(b) - shift(a));
  return found.filter((one, index) => found.findIndex(({ otherwise }) => otherwise === one.otherwise) === index);
}
