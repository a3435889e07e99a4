import { assertScenario, InputError, type Latency, type Repository, type Scenario } from "@tritonsim/core";
import { type ProfileLike, simulate } from "@tritonsim/simulator";
import { type Assumption, weighAssumptions } from "./assumptions.ts";
import { caveatsOf } from "./caveats.ts";
import { type Evaluator, localEvaluator, type Study } from "./evaluate.ts";
import { type Candidate, runnersUp, winnerOf, withRanges } from "./finalists.ts";
import {
  checkFleetOptions,
  conditionsFor,
  DEFAULT_SPARE_GPUS,
  type FleetOptions,
  type Sizing,
  sizeFleet,
  sizesFleet,
} from "./fleet.ts";
import { paretoFront } from "./front.ts";
import { type GoalName, goalFor, impliedGoal } from "./goal.ts";
import { search } from "./search.ts";
import { buildSpace, type SpaceOptions, settingsOf, sizeOf } from "./space.ts";
import { type Sweep, sweep } from "./sweep.ts";
import { type Trial, Trials } from "./trials.ts";

/** What to search for, and how. */
export interface PlanOptions extends SpaceOptions, FleetOptions {
  /** Default: `gpus` for a number of cameras, `cameras` for a frame rate alone, `latency` for one rate, else `throughput`. */
  goal?: GoalName | undefined;
  /** Scales the length of the search. Default 1. */
  effort?: number | undefined;
  /** Is told the number of simulations so far. */
  onProgress?: ((simulated: number) => void) | undefined;
}

/** The answer of a search. */
export interface Plan {
  goal: GoalName;
  /** The latency that was minimised or limited. */
  figure: keyof Latency;
  /** Whether anything that was tried keeps all the limits. If not, the first finalist is the nearest miss. */
  met: boolean;
  /** The answer, then up to two runners-up, each with the figures that `simulate` gives. */
  finalists: [Candidate, ...Candidate[]];
  /** The configs as they are, at their own best load. Absent if they are outside the limits on batches or instances. */
  present: Candidate | undefined;
  front: Candidate[];
  /** Of the answer's configs. */
  sweep: Sweep;
  /** For the goals `gpus` and `cost`. The finalists are those of the first sizing, which has the hardest conditions. */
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
 * within the scenario's SLO and its host's memory and cores. The same arguments always give the same plan.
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

/** {@link plan}, with its simulations run by an evaluator that is made once the input is known to be sound. */
export async function planWith(
  evaluator: (study: Study) => Evaluator,
  study: Study,
  options: PlanOptions,
): Promise<Plan> {
  const { repository, profile, scenario } = study;
  const { goal: name = impliedGoal(scenario), effort = 1, onProgress } = options;
  const isFleet = sizesFleet(name);
  assertScenario(scenario);
  requireMeasuredCard(study);
  checkFleetOptions(name, options);
  // One short run as the user would make it, so that bad input is refused before any search trusts it.
  const first = {
    ...scenario,
    ...goalFor(name, scenario).levels.at(isFleet ? -1 : 0),
    requests: scenario.arrivals ? scenario.requests : 16,
  };
  const { warnings } = simulate(repository, profile, first, { ranges: false });
  const space = buildSpace(study, options);
  const [hardest, ...easier] = isFleet ? conditionsFor(study, options) : [];

  const searched = { configurations: sizeOf(space), simulated: 0, pruned: 0 };
  const run = evaluator(study);
  const evaluate: Evaluator = async (tasks) => {
    const outcomes = await run(tasks);
    for (const { point } of outcomes) searched[point ? "simulated" : "pruned"]++;
    onProgress?.(searched.simulated);
    return outcomes;
  };
  const solve = async (changes: Scenario | undefined) => {
    const trials = new Trials(study, space, goalFor(name, scenario, changes), evaluate);
    await search(trials, effort);
    const top = await winnerOf(trials);
    const sized = isFleet ? await sizeFleet(trials, top, options, name === "cost") : undefined;
    return { trials, best: sized?.trial ?? top, hardware: sized?.hardware };
  };
  const answers = async (trials: Trials, list: Trial[]): Promise<Plan["finalists"]> => {
    const [best, ...others] = await withRanges(trials, list);
    if (!best) throw new InputError("Cannot simulate any configuration", "Run tritonsim simulate with the same flags");
    return [best, ...others];
  };

  const { trials, best, hardware } = await solve(hardest?.changes);
  const top = await answers(trials, [best, ...(await runnersUp(trials, best))]);
  const sizings: Sizing[] = hardest
    ? [{ cameraTiming: hardest.cameraTiming, isPeak: hardest.isPeak, server: top[0], hardware }]
    : [];
  for (const { changes, ...conditions } of easier) {
    const other = await solve(changes);
    const [server] = await answers(other.trials, [other.best]);
    sizings.push({ ...conditions, server, hardware: other.hardware });
  }
  const assumptions = await weighAssumptions(trials, best, sizings, options);
  const isAllowed = settingsOf(trials.present).length === 0;
  const roughly = isAllowed ? await trials.climb({ choice: trials.present, level: best.level }, "long") : undefined;
  const asItIs = roughly && (await trials.climb(roughly, "full"));
  const [present] = await withRanges(trials, asItIs ? [asItIs] : []);
  return {
    goal: name,
    figure: trials.goal.figure,
    met: best.sloRatio <= 1,
    finalists: top,
    present,
    front: await paretoFront(trials, best),
    sweep: await sweep(trials, best),
    fleet: isFleet ? { sizings, spareGpus: options.spareGpus ?? DEFAULT_SPARE_GPUS, assumptions } : undefined,
    searched,
    caveats: caveatsOf(trials, best, top[0], present, options.engineMaxBatch),
    warnings,
  };
}
