/** Runs configurations at a goal's loads, each at most once for each length of run, and remembers the results. */
import { clamp, type Scenario, sumOf } from "@tritonsim/core";
import { effectiveCosts, scenarioKinds } from "@tritonsim/simulator";
import type { Evaluator, Outcome, Study } from "./evaluate.ts";
import { type Goal, objectiveOf } from "./goal.ts";
import { type Length, race } from "./race.ts";
import { sloRatiosOf } from "./slo_ratio.ts";
import { type Choice, type Dimension, editsOf, settingsOf } from "./space.ts";

/** What a trial must withstand besides its load. */
export interface Margins {
  /** The share by which the load is raised. */
  headroom: number;
  /** The factor on every time. */
  slowdown: (choice: Choice, length: Length) => number | Promise<number>;
}

/** The load and the costs as they are. */
export const NO_MARGINS: Margins = { headroom: 0, slowdown: () => 1 };

/** What trials have in common. */
export interface Setting {
  study: Study;
  space: readonly Dimension[];
  goal: Goal;
  evaluate: Evaluator;
  margins: Margins;
  /** Scales the runs that confirm. */
  effort: number;
}

/** A configuration at one of the goal's levels. */
export interface Attempt {
  choice: Choice;
  level: number;
}

/** An attempt and its result, under the margins. */
export interface Trial extends Attempt, Outcome {
  /** The fields of the scenario that give its load. */
  load: Scenario;
  /** The margins that it ran under. The headroom is 0 if it misses its limits without any. */
  headroom: number;
  slowdown: number;
  /** Above 1 where a limit is missed: in a run that confirms, by a figure's confidence bound. */
  sloRatio: number;
  /** Of the goal's objective; 0 without a simulation. */
  value: number;
}

/** Orders trials from the best: those within the limits by their value, then the others by how near they come. */
export function byResult(a: Trial, b: Trial): number {
  return Math.max(1, a.sloRatio) - Math.max(1, b.sloRatio) || b.value - a.value;
}

/** The first of each run of trials that behave alike, as configurations do that differ in a size never reached. */
export function distinct(trials: readonly Trial[], count: number): Trial[] {
  const kept = new Map<string, Trial>();
  for (const trial of trials) {
    if (kept.size === count) break;
    const behaviour = `${trial.level} ${trial.sloRatio} ${trial.point?.latencyMs.mean} ${trial.point?.throughput}`;
    if (!kept.has(behaviour)) kept.set(behaviour, trial);
  }
  return [...kept.values()];
}

/** The trials of one goal. */
export class Trials implements Setting {
  readonly study: Study;
  readonly space: readonly Dimension[];
  readonly goal: Goal;
  readonly evaluate: Evaluator;
  readonly margins: Margins;
  readonly effort: number;
  private readonly known: Record<Length, Map<string, Trial>> = {
    short: new Map(),
    long: new Map(),
    full: new Map(),
    confirm: new Map(),
  };
  private readonly itemsPerRequest: number;

  constructor(setting: Setting) {
    ({
      study: this.study,
      space: this.space,
      goal: this.goal,
      evaluate: this.evaluate,
      margins: this.margins,
      effort: this.effort,
    } = setting);
    const { repository, profile, scenario } = this.study;
    const kinds = scenarioKinds(repository, effectiveCosts(profile, scenario), scenario);
    const items = sumOf(kinds, ({ batchSize = 1, weight = 1 }) => batchSize * weight);
    this.itemsPerRequest = items / sumOf(kinds, ({ weight = 1 }) => weight);
  }

  /** Fresh trials in another setting. */
  but(changes: Partial<Setting>): Trials {
    return new Trials({ ...this, ...changes });
  }

  /** The configuration that is nearest to the present one. */
  get present(): Choice {
    return this.space.map(({ present }) => present);
  }

  /** The trials of one length, in an order that does not depend on which ended first. */
  all(length: Length): Trial[] {
    return [...this.known[length]]
      .sort(([a], [b]) => a.length - b.length || (a < b ? -1 : 1))
      .map(([, trial]) => trial);
  }

  /** The level itself, or the end of the goal's levels that it lies past. */
  nearestLevel(level: number): number {
    return clamp(level, 0, this.goal.levels.length - 1);
  }

  /** Whether an attempt is at a level that exists, and has not been run. */
  isNew(attempt: Attempt, length: Length): boolean {
    return attempt.level in this.goal.levels && !this.known[length].has(keyOf(attempt));
  }

  /**
   * The trials of these attempts, less those at levels that do not exist. In a search, one whose capacity is below its
   * load, or below `toBeat` items a second, is not simulated.
   */
  async run(attempts: readonly Attempt[], length: Length, toBeat = 0): Promise<Trial[]> {
    const known = this.known[length];
    const fresh = new Map(attempts.filter((one) => this.isNew(one, length)).map((one) => [keyOf(one), one]));
    for (const trial of await Promise.all([...fresh.values()].map((one) => this.trialOf(one, length, toBeat))))
      known.set(keyOf(trial), trial);
    return attempts.flatMap((attempt) => known.get(keyOf(attempt)) ?? []);
  }

  /** The best level for one configuration, found in growing and then shrinking steps from the attempt's. */
  async climb({ choice, level }: Attempt, length: Length): Promise<Trial | undefined> {
    let [best] = await this.run([{ choice, level }], length);
    for (let step = best && best.sloRatio > 1 ? 4 : 1; best && step >= 1; ) {
      const from: Trial = best;
      const moves = from.sloRatio > 1 ? [-step, step] : [step];
      const nearby = moves.map((move) => this.nearestLevel(from.level + move));
      const tried = await this.run(
        nearby.map((other) => ({ choice, level: other })),
        length,
      );
      [best] = [from, ...tried].sort(byResult);
      step = best === from ? Math.floor(step / 2) : 2 * step;
    }
    return best;
  }

  private async trialOf({ choice, level }: Attempt, length: Length, toBeat: number): Promise<Trial> {
    const { goal, study, margins, effort } = this;
    const load = goal.levels[level] ?? {};
    const scenario = { ...study.scenario, ...load };
    const slowdown = await margins.slowdown(choice, length);
    const isSearch = length === "short" || length === "long";
    const under = async (headroom: number, isForVerdict: boolean): Promise<Trial> => {
      const needed = this.needed(scenario, headroom, toBeat);
      const task = {
        edits: editsOf(choice),
        headroom,
        slowdown,
        bounds: !isSearch,
        neededThroughput: isSearch ? needed : undefined,
      };
      const { estimate, bound, ...outcome } = await race({ length, scenario, isForVerdict, effort }, async (fields) => {
        const [found = { limits: [], memory: [] }] = await this.evaluate([
          { ...task, scenario: { ...load, ...fields } },
        ]);
        return { ...found, ...sloRatiosOf(found, goal.slos, headroom, needed) };
      });
      const value = outcome.point ? objectiveOf(goal, outcome.point) : 0;
      return {
        choice,
        level,
        load,
        headroom,
        slowdown,
        ...outcome,
        sloRatio: length === "confirm" ? bound : estimate,
        value,
      };
    };
    const trial = await under(margins.headroom, goal.objective === "load");
    // A batcher that waits for its batch to fill can be slower under less load.
    const mayBeWorse = !isSearch && trial.sloRatio <= 1 && margins.headroom > 0 && trial.point?.models;
    const isBatched =
      mayBeWorse && Object.values(mayBeWorse).some(({ queueMs, meanBatchSize }) => queueMs > 0 && meanBatchSize > 1);
    const lighter = isBatched ? await under(0, true) : trial;
    return lighter.sloRatio > 1 ? { ...lighter, value: trial.value } : trial;
  }

  /** The items a second that a configuration must be able to serve. Of several clients, no one figure says that. */
  private needed({ requestRate, cameras, fps = 0, clients }: Scenario, headroom: number, toBeat: number): number {
    const { minThroughput = 0, maxDropped = 0 } = this.goal.slos[0] ?? {};
    const [rate = 0] = cameras === undefined ? [requestRate].flat() : [cameras].flat().map((count) => count * fps);
    return clients
      ? 0
      : Math.max(toBeat, minThroughput, rate * this.itemsPerRequest * (1 + headroom) * (1 - maxDropped));
  }
}

function keyOf({ choice, level }: Attempt): string {
  return `${level} ${settingsOf(choice)}`;
}
