import { assertScenario, InputError, type Latency, type Repository, type Scenario } from "@tritonsim/core";
import { type ProfileLike, simulate } from "@tritonsim/simulator";
import { type Assumption, weighAssumptions } from "./assumptions.ts";
import { type Candidate, candidateOf } from "./candidates.ts";
import { caveatsOf } from "./caveats.ts";
import { confirm } from "./confirmation.ts";
import { type Evaluator, localEvaluator, type Study } from "./evaluate.ts";
import {
  checkFleetOptions,
  DEFAULT_SPARE_GPUS,
  type FleetOptions,
  otherSizings,
  type Sizing,
  serversFor,
  sizeFleet,
  sizesFleet,
} from "./fleet.ts";
import { paretoFront } from "./front.ts";
import { type GoalName, goalFor, goalUnder, impliedGoal } from "./goal.ts";
import { leaderOf, search } from "./search.ts";
import { profileSlowdown, slowEnds } from "./slow_end.ts";
import { buildSpace, type Choice, modelsOnGpus, type SpaceOptions, sizeOf } from "./space.ts";
import { type Sweep, sweep } from "./sweep.ts";
import { DEFAULT_LOAD_HEADROOM, type Terms, termsOf } from "./terms.ts";
import { type Margins, type Trial, Trials } from "./trials.ts";
import { costsUnder } from "./what_if.ts";

/** The most cards that are tried for clients that do not fit on the host's. */
const MOST_CARDS = 8;

/** What to search for, and how. */
export interface PlanOptions extends SpaceOptions, FleetOptions {
  /** Default: `gpus` for a number of cameras, `cameras` for a frame rate alone, `latency` for one rate, else `throughput`. */
  goal?: GoalName | undefined;
  /** The share of load that the plan must carry on top of what it promises. Default 0.1. */
  headroom?: number | undefined;
  /** Whether it must hold at the slow end of the profile's range. Default true. */
  slowEnd?: boolean | undefined;
  /** Laid over the scenario's. */
  peakRows?: ReadonlyMap<string, number> | undefined;
  /** Scales the length of the search, and of the runs that confirm. Default 1. */
  effort?: number | undefined;
  /** Is told the number of simulations so far, and what they are for. */
  onProgress?: ((simulated: number, stage: "searching" | "confirming" | "weighing the terms") => void) | undefined;
}

/** The answer of a search. */
export interface Plan {
  goal: GoalName;
  /** The latency that was minimised or limited. */
  figure: keyof Latency;
  /** Whether anything that was tried keeps all the limits on the terms. If not, the first finalist is the nearest miss. */
  met: boolean;
  terms: Terms;
  /** The answer, then up to two runners-up, each with the figures that `simulate` gives. */
  finalists: [Candidate, ...Candidate[]];
  /** The configs as they are, at their own best load. Absent if they are outside the limits on batches or instances. */
  present: Candidate | undefined;
  /** Where clients side by side do not fit on the host's GPUs: a plan for the fewest on which they do. */
  moreGpus: Candidate | undefined;
  front: Candidate[];
  /** Of the answer's configs. */
  sweep: Sweep;
  /** For the goals `gpus` and `cost`. The finalists are those of the first sizing. */
  fleet: { sizings: Sizing[]; spareGpus: number; assumptions: Assumption[] } | undefined;
  /** The configurations in the space, the simulations run, and those spared by a bound on capacity or memory. */
  searched: { configurations: number; simulated: number; pruned: number };
  caveats: string[];
  warnings: string[];
}

/** Timings belong to the card that they were measured on. */
function requireMeasuredCard({ profile, scenario }: Study): void {
  const [wanted, measured] = [scenario.host?.gpu, profile.host?.gpu];
  if (wanted === undefined || wanted.toLowerCase() === measured?.toLowerCase()) return;
  const known = measured === undefined ? "does not name its card in host.gpu" : `was measured on "${measured}"`;
  throw new InputError(
    `Cannot plan for the GPU "${wanted}": the profile ${known}, and times do not carry over between cards`,
    "Run tritonsim measure and calibrate on that card, and plan with its profile",
  );
}

/**
 * Searches the instance counts, max batches, queue delays and preferred sizes of all the models that a scenario uses,
 * within its host's memory and cores. The answer keeps the scenario's SLO on the plan's `terms`. The same arguments always give the same plan.
 *
 * @example
 * ```ts
 * import { parseRepository, plan } from "tritonsim";
 * import assert from "node:assert";
 *
 * const repository = parseRepository({ net: 'backend: "python" instance_group { kind: KIND_CPU }' });
 * const profile = { host: { cores: 4 }, models: { net: { infer: 10 } } };
 * const { finalists } = await plan(repository, profile, { slo: { p99Ms: 50 } });
 * assert.deepEqual(finalists[0].settings, ["net.instance_group.count=4"]);
 * ```
 */
export function plan(
  repository: Repository,
  profile: ProfileLike,
  scenario: Scenario,
  options: PlanOptions = {},
): Promise<Plan> {
  return planWith(localEvaluator, { repository, profile, scenario }, options);
}

/** Searches and confirms, with some fields in place of the scenario's. */
async function solve(
  study: Study,
  evaluate: Evaluator,
  name: GoalName,
  options: PlanOptions,
  changes: Scenario,
  onSearched = () => {},
) {
  const { headroom = DEFAULT_LOAD_HEADROOM, effort = 1, slowEnd: isSlow = true } = options;
  const space = buildSpace({ ...study, scenario: { ...study.scenario, ...changes } }, options);
  const goal = goalUnder(goalFor(name, study.scenario), changes);
  const usual = isSlow ? profileSlowdown(study) : 1;
  const margins: Margins = {
    headroom,
    // A search cannot afford each configuration's own slow end.
    slowdown: async (choice, length) => (length === "confirm" ? (await slowEnd(choice)).slowdown : usual),
  };
  const trials = new Trials({ study, space, goal, evaluate, margins, effort });
  await search(trials, effort);
  onSearched();
  const leader = leaderOf(trials);
  const slowEnd = isSlow
    ? slowEnds(study, evaluate, leader?.load ?? {}, leader?.point)
    : async (_: Choice) => ({ slowdown: 1, doubts: [] });
  return { trials, slowEnd, ...(await confirm(trials, slowEnd)) };
}

/** A plan for clients side by side on the fewest GPUs above the host's. One for each model is the most that can help. */
async function onMoreGpus(study: Study, evaluate: Evaluator, name: GoalName, options: PlanOptions) {
  const { gpus: present = 1 } = costsUnder(study, {}).host ?? {};
  const most = study.scenario.clients ? Math.min(MOST_CARDS, modelsOnGpus(study).length) : 0;
  for (let gpus = present + 1; gpus <= most; gpus++) {
    const { trials, best } = await solve(study, evaluate, name, options, { host: { ...study.scenario.host, gpus } });
    if (best.sloRatio <= 1) return candidateOf(trials, best);
  }
  return undefined;
}

/** Refuses bad input before any search trusts it, in one short run as the user would make it. It gives the warnings. */
function check(study: Study, name: GoalName, options: PlanOptions): string[] {
  const { repository, profile, scenario } = study;
  const { headroom = DEFAULT_LOAD_HEADROOM } = options;
  assertScenario(scenario);
  if (!(headroom >= 0 && headroom <= 10))
    throw new InputError(`Cannot plan with a \`headroom\` of ${headroom}`, "Give a share from 0 to 10, such as 0.1");
  requireMeasuredCard(study);
  checkFleetOptions(name, options);
  const level = goalFor(name, scenario).levels.at(sizesFleet(name) ? -1 : 0);
  const first = { ...scenario, ...level, requests: scenario.arrivals ? scenario.requests : 16 };
  return simulate(repository, profile, first, { ranges: false }).warnings;
}

/** {@link plan}, with its simulations run by an evaluator that is made once the input is known to be sound. */
export async function planWith(
  evaluator: (study: Study) => Evaluator,
  given: Study,
  options: PlanOptions,
): Promise<Plan> {
  const peakRows = { ...given.scenario.peakRows, ...Object.fromEntries(options.peakRows ?? []) };
  const isPeak = Object.keys(peakRows).length > 0;
  const study = isPeak ? { ...given, scenario: { ...given.scenario, peakRows } } : given;
  const { goal: name = impliedGoal(study.scenario), onProgress, spareGpus = DEFAULT_SPARE_GPUS } = options;
  const warnings = check(study, name, options);
  const counts = { simulated: 0, pruned: 0 };
  const run = evaluator(study);
  let stage: Parameters<NonNullable<typeof onProgress>>[1] = "searching";
  const evaluate: Evaluator = async (tasks) => {
    const outcomes = await run(tasks);
    for (const { point } of outcomes) counts[point ? "simulated" : "pruned"]++;
    onProgress?.(counts.simulated, stage);
    return outcomes;
  };
  const { trials, slowEnd, declined, ...found } = await solve(
    study,
    evaluate,
    name,
    options,
    isPeak ? { peakRows } : {},
    () => {
      stage = "confirming";
    },
  );
  stage = "weighing the terms";
  const sized = sizesFleet(name) ? await sizeFleet(trials, found.best, options, name === "cost") : undefined;
  const best = sized?.trial ?? found.best;
  const met = best.sloRatio <= 1;
  const gpusFor = sized && ((trial: Trial) => serversFor(trials, trial, options).gpus);
  const [terms, others, moreGpus, answer, present, ...runnersUp] = await Promise.all([
    termsOf(trials, best, await slowEnd(best.choice), gpusFor),
    sized ? otherSizings(trials, best, options) : [],
    met ? undefined : onMoreGpus(study, evaluate, name, options),
    candidateOf(trials, best),
    found.present === best ? undefined : candidateOf(trials, found.present),
    ...found.others.map((trial) => candidateOf(trials, trial)),
  ]);
  if (!answer) throw new InputError("Cannot simulate any configuration", "Run tritonsim simulate with the same flags");
  const cameraTiming = best.load.cameraTiming ?? study.scenario.cameraTiming;
  const sizings = sized ? [{ cameraTiming, isPeak, server: answer, hardware: sized.hardware }, ...others] : [];
  const [assumptions, front, swept] = await Promise.all([
    weighAssumptions(trials, best, sizings, options),
    paretoFront(trials, best, answer),
    sweep(trials, best, answer.point),
  ]);
  return {
    goal: name,
    figure: trials.goal.figure,
    met,
    terms,
    finalists: [answer, ...runnersUp.flatMap((one) => one ?? [])],
    present: found.present === best ? answer : present,
    moreGpus,
    front,
    sweep: swept,
    fleet: sized && { sizings, spareGpus, assumptions },
    searched: { configurations: sizeOf(trials.space), ...counts },
    caveats: caveatsOf(trials, best, answer, declined, options.engineMaxBatch),
    warnings,
  };
}
