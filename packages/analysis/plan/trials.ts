/** Runs configurations at a goal's loads, each at most once for each length of run, and remembers the results. */
import type { Scenario } from "@tritonsim/core";
import { clamp, sumOf } from "@tritonsim/core";
import { effectiveCosts, scenarioKinds } from "@tritonsim/simulator";
import type { Evaluator, Outcome, Study } from "./evaluate.ts";
import { type Goal, objectiveOf } from "./goal.ts";
import { runLength } from "./load.ts";
import { sloRatioOf } from "./slo_ratio.ts";
import { type Choice, type Dimension, settingsOf } from "./space.ts";

/** Short runs screen, long runs rank, and a full run is the one that `simulate` makes. */
export type Length = "short" | "long" | "full";

const REQUESTS = { short: 400, long: 2000 };

/** Random arrivals need longer runs for the same error in a percentile. */
const FOR_RANDOM_ARRIVALS = 3;

/** A configuration at one of the goal's levels. */
export interface Attempt {
  choice: Choice;
  level: number;
}

/** An attempt and its result. */
export interface Trial extends Attempt, Outcome {
  /** The fields of the scenario that give its load. */
  load: Scenario;
  /** Above 1 where a limit is missed. */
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
export class Trials {
  private readonly known = {
    short: new Map<string, Trial>(),
    long: new Map<string, Trial>(),
    full: new Map<string, Trial>(),
  };
  private readonly itemsPerRequest: number;

  constructor(
    readonly study: Study,
    readonly space: readonly Dimension[],
    readonly goal: Goal,
    readonly evaluate: Evaluator,
  ) {
    const { repository, profile, scenario } = study;
    const kinds = scenarioKinds(repository, effectiveCosts(profile, scenario), scenario);
    const items = sumOf(kinds, ({ batchSize = 1, weight = 1 }) => batchSize * weight);
    this.itemsPerRequest = items / sumOf(kinds, ({ weight = 1 }) => weight);
  }

  /** The configuration that is nearest to the present one. */
  get present(): Choice {
    return this.space.map(({ present }) => present);
  }

  /** The trials of one length, oldest first. */
  all(length: Length): Trial[] {
    return [...this.known[length].values()];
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
   * The trials of these attempts, less those at levels that do not exist. Unless the runs are full, one whose capacity is
   * below its load, or below `toBeat` items a second, is not simulated.
   */
  async run(attempts: readonly Attempt[], length: Length, toBeat = 0): Promise<Trial[]> {
    const { goal, known } = this;
    const fresh = [...new Map(attempts.filter((one) => this.isNew(one, length)).map((one) => [keyOf(one), one]))];
    const { minThroughput = 0, maxDropped = 0 } = goal.slo;
    const needed = (level: number) => Math.max(toBeat, minThroughput, this.offered(level) * (1 - maxDropped));
    const outcomes = await this.evaluate(
      fresh.map(([, { choice, level }]) => ({
        edits: choice.map(({ settings }) => settings),
        scenario: this.scenarioAt(level, length),
        neededThroughput: length === "full" ? undefined : needed(level),
      })),
    );
    fresh.forEach(([key, { choice, level }], index) => {
      const outcome = outcomes[index] ?? { limits: [], memory: [] };
      const sloRatio = sloRatioOf(outcome, goal.slo, needed(level));
      known[length].set(key, {
        choice,
        level,
        load: goal.levels[level] ?? {},
        ...outcome,
        sloRatio,
        value: outcome.point ? objectiveOf(goal, outcome.point) : 0,
      });
    });
    return attempts.flatMap((attempt) => known[length].get(keyOf(attempt)) ?? []);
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

  private scenarioAt(level: number, length: Length): Scenario {
    const changes = this.goal.levels[level] ?? {};
    if (length === "full") return changes;
    const scenario = { ...this.study.scenario, ...changes };
    const isRandom = (scenario.distribution ?? "constant") !== "constant" || scenario.cameraTiming === "drifting";
    return { ...changes, requests: runLength(REQUESTS[length] * (isRandom ? FOR_RANDOM_ARRIVALS : 1), scenario) };
  }

  /** Items per second that an open loop sends; 0 for any other load. */
  private offered(level: number): number {
    const { requestRate, cameras, fps = 0 } = { ...this.study.scenario, ...this.goal.levels[level] };
    const [rate = 0] = cameras === undefined ? [requestRate].flat() : [cameras].flat().map((count) => count * fps);
    return rate * this.itemsPerRequest;
  }
}

function keyOf({ choice, level }: Attempt): string {
  return `${level} ${settingsOf(choice)}`;
}
