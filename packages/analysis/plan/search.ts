/**
 * An evolutionary search over configurations and loads. Each round breeds from the best at the loads around the heaviest
 * that has been served, screens the offspring with short runs, and gives long runs to the best at each load. Short runs
 * are only ever ranked against short runs, since all of them share the luck of the same first arrivals.
 */
import { Random } from "@tritonsim/core";
import { Moves, seeds } from "./moves.ts";
import { complexityOf } from "./simplicity.ts";
import { type Attempt, byResult, distinct, type Trial, type Trials } from "./trials.ts";

/** New configurations in a round. It is fixed, so that the answer does not depend on the number of threads. */
const OFFSPRING = 24;

/** Where offspring are tried, in levels from the best trial's. */
const LEVEL_OFFSETS = [0, 0, 0, 1, 1, 1, 1, 2, 3, 5, -1];

/** The trials at a level that are ranked, those that are bred from, and those that earn a long run in one round. */
const RANKED = 24;
const PARENTS = 6;
const PROMOTED = 2;

/** How far a short run may be behind in merit, or above a limit, and still prove the best in a long one. */
const BEHIND = 0.03;
const NEAR_MISS = 1.15;

/** A miss of 1% weighs as much as this many percent of the objective. A short run's near miss may be a long run's pass. */
const MISS_WEIGHT = 3;

/** What a change, and a doubling of the concurrency, must gain to be worth having. */
const PRICE_OF_CHANGE = 0.0005;
const PRICE_OF_DOUBLING = 0.003;

/** Where the load is the objective, room under the limits is what will carry a heavier one. Using it all costs this much. */
const PRICE_OF_SLO_USED = 0.03;

/** A round that gains less has found nothing. */
const PROGRESS = 0.003;

/** A trial's worth, on a logarithmic scale. */
function meritOf({ goal }: Trials, { choice, point, sloRatio, value }: Trial): number {
  const miss = MISS_WEIGHT * Math.log(Math.max(1, sloRatio));
  const lean =
    goal.objective === "load"
      ? PRICE_OF_SLO_USED * Math.min(1, sloRatio)
      : PRICE_OF_DOUBLING * Math.log2(point?.concurrency ?? 1);
  return (value > 0 ? Math.log(value) : -50) - miss - lean - PRICE_OF_CHANGE * complexityOf(choice);
}

/** Trials from the highest merit down. */
export function byMerit(trials: Trials, list: readonly Trial[]): Trial[] {
  const rated = list.map((trial) => ({ trial, merit: meritOf(trials, trial) }));
  return rated.sort((a, b) => b.merit - a.merit).map(({ trial }) => trial);
}

/** The best of the long runs that is within the limits, or else the nearest to them. */
export function leaderOf(trials: Trials): Trial | undefined {
  const all = trials.all("long");
  return byMerit(trials, all).find(({ sloRatio }) => sloRatio <= 1) ?? all.sort(byResult)[0];
}

/** The same configuration at other loads. Capacity bounds make the far ones free in an open loop. */
function probes(trials: Trials, { choice, level, sloRatio }: Trial): Attempt[] {
  const steps = trials.goal.objective === "load" ? [1, 2, 4, 8, 16, 32, 64, 128, 256] : [1, 2, 4];
  const offsets = [...steps, ...(sloRatio > 1 ? steps : [1]).map((step) => -step)];
  return offsets.map((offset) => ({ choice, level: trials.nearestLevel(level + offset) }));
}

/** Gives each first guess a short run at its own best load, and the best of them a long one. */
async function start(trials: Trials): Promise<void> {
  let level = 0;
  for (const choice of seeds(trials.space)) {
    const best = await trials.climb({ choice, level }, "short");
    if (best && best.sloRatio <= 1) level = best.level;
  }
  const best = distinct(trials.all("short").sort(byResult), PARENTS);
  for (const [index, trial] of (await trials.run(best, "long")).entries())
    if (index === 0) await trials.climb(trial, "long");
}

function offspring(trials: Trials, moves: Moves, leader: Trial): Attempt[] {
  const rankedAt = rankings(trials);
  const parentsAt = (level: number) => rankedAt(level).slice(0, PARENTS);
  const proven = distinct(byMerit(trials, trials.all("long")), PARENTS);
  const children: Attempt[] = [];
  // In a small space, most draws have been tried before.
  for (let draws = 0; draws < 10 * OFFSPRING && children.length < OFFSPRING; draws++) {
    const offset = moves.pick(LEVEL_OFFSETS) ?? 0;
    const level = trials.nearestLevel(leader.level + offset);
    const parents = moves.pick([parentsAt(level), parentsAt(level), proven]) ?? [];
    const parent = moves.pick(parents, 2) ?? leader;
    const choice = moves.from(parent, moves.pick([...parentsAt(level), ...proven]) ?? leader);
    if (trials.isNew({ choice, level }, "short")) children.push({ choice, level });
  }
  return children;
}

/** The best short runs at each level, as the trials stand now. */
function rankings(trials: Trials): (level: number) => Trial[] {
  const ranked = new Map<number, Trial[]>();
  return (level) => {
    const here = () => trials.all("short").filter((trial) => trial.level === level);
    const best = ranked.get(level) ?? distinct(byMerit(trials, here()), RANKED);
    ranked.set(level, best);
    return best;
  };
}

/**
 * The short runs that earn a long one: the best at each level that was just tried, unless well behind the leader's own.
 * The next load is what there is to win, so a search that is stuck works through its contenders, a few in each round.
 */
async function promotions(trials: Trials, leader: Trial, tried: Trial[], isStuck: boolean): Promise<Trial[]> {
  const [reference = leader] = await trials.run([leader], "short");
  const rankedAt = rankings(trials);
  const isClose = (trial: Trial) => meritOf(trials, trial) >= meritOf(trials, reference) - BEHIND;
  const best = [...new Set(tried.map(({ level }) => level))].flatMap((level) => rankedAt(level).slice(0, PROMOTED));
  const contested = trials.nearestLevel(leader.level + Number(leader.sloRatio <= 1));
  const contenders = rankedAt(contested).filter(
    (trial, rank) => trials.isNew(trial, "long") && (rank < PROMOTED || (isStuck && trial.sloRatio <= NEAR_MISS)),
  );
  return [...best.filter(isClose), ...contenders.slice(0, PROMOTED)];
}

/** Fills `trials` until several rounds in a row find nothing better. `effort` scales its patience. */
export async function search(trials: Trials, effort: number): Promise<void> {
  const { space, goal, study } = trials;
  const moves = new Moves(space, new Random(study.scenario.seed ?? 1, "search"));
  const [patience, mostRounds] = [effort * (6 + space.length / 2), effort * (12 + 2 * space.length)];
  const records = new Map<number, number>();
  await start(trials);
  for (let [round, idle] = [0, 0]; round < mostRounds && idle < patience; round++, idle++) {
    const leader = leaderOf(trials);
    if (!leader) return;
    const toBeat = goal.objective === "throughput" && leader.sloRatio <= 1 ? leader.value : 0;
    const tried = await trials.run([...probes(trials, leader), ...offspring(trials, moves, leader)], "short", toBeat);
    for (const trial of await trials.run(await promotions(trials, leader, tried, idle > 1), "long")) {
      const merit = meritOf(trials, trial);
      if (merit < (records.get(trial.level) ?? Number.NEGATIVE_INFINITY) + PROGRESS) continue;
      records.set(trial.level, merit);
      const isNear = trial.level === leader.level || trial.level === leader.level + 1;
      if (isNear || merit > meritOf(trials, leader) + PROGRESS) idle = -1;
    }
  }
}
