/** From a search's trials to its answers, each confirmed by a full run. */
import { InputError, type Scenario } from "@tritonsim/core";
import type { GpuMemory, Point } from "@tritonsim/simulator";
import { sloMisses } from "@tritonsim/simulator";
import { byMerit } from "./search.ts";
import { complexityOf, isAsGood, simplify, TIE, tidy } from "./simplicity.ts";
import { settingsOf } from "./space.ts";
import { byResult, distinct, type Trial, Trials } from "./trials.ts";

/** The long runs that get a full one. */
const CONFIRMED = 8;

/** A long run that is no further above a limit may pass in a full one. */
const NEAR_MISS = 1.05;

const RUNNERS_UP = 2;

/** A configuration under a load. */
export interface Candidate {
  /** Its changes to the configs, as `applySettings` takes them and in words. */
  settings: string[];
  changes: string[];
  /** The fields of the scenario that give this load. */
  load: Scenario;
  point: Point;
  memory: GpuMemory[];
  /** The limits that it does not keep, in words. */
  misses: string[];
}

/** A trial as an answer, unless it was not simulated. */
export function candidateOf({ goal }: Trials, { choice, load, point, memory }: Trial): Candidate[] {
  if (!point) return [];
  const tooLarge = memory.some(({ fits }) => !fits) ? ["the models do not fit in GPU memory"] : [];
  const misses = [...tooLarge, ...sloMisses(point, goal.slo)];
  const changes = choice.flatMap((option) => option.changes);
  return [{ settings: settingsOf(choice), changes, load, point, memory, misses }];
}

/** Trials as answers whose ranges include what the profile leaves open. */
export async function withRanges(trials: Trials, list: Trial[]): Promise<Candidate[]> {
  const candidates = list.flatMap((trial) => candidateOf(trials, trial));
  if (!trials.study.profile.uncertainty?.alternatives?.length) return candidates;
  const outcomes = await trials.evaluate(
    candidates.map(({ settings, load }) => ({ edits: settings.map((one) => [one]), scenario: load, ranges: true })),
  );
  return candidates.map((candidate, index) => ({ ...candidate, point: outcomes[index]?.point ?? candidate.point }));
}

/** The search skips concurrencies, and one short of its next level may still keep the limits and gain something. */
async function betweenLevels({ study, space, goal, evaluate }: Trials, best: Trial): Promise<Trial> {
  const [from, to] = [best.load.concurrency, goal.levels[best.level + 1]?.concurrency];
  if (study.scenario.concurrency !== undefined || typeof from !== "number" || typeof to !== "number") return best;
  if (to === from + 1 || best.sloRatio > 1) return best;
  const levels = Array.from({ length: to - from }, (_, extra) => ({ ...best.load, concurrency: from + extra }));
  const finer = await new Trials(study, space, { ...goal, levels }, evaluate).climb({ ...best, level: 0 }, "full");
  return finer && finer.value > (1 + TIE) * best.value ? { ...finer, level: best.level } : best;
}

/** The best trial of a finished search: of the full runs that tie, the simplest. */
export async function winnerOf(trials: Trials): Promise<Trial> {
  const long = trials.all("long");
  const ranked = byMerit(trials, long);
  const leaders = long.toSorted(byResult).slice(0, 1);
  const nearMisses = ranked.filter(({ level, sloRatio }) => level > (leaders[0]?.level ?? 0) && sloRatio <= NEAR_MISS);
  const entrants = distinct([...leaders, ...distinct(nearMisses, CONFIRMED / 2), ...ranked], CONFIRMED);
  const confirmed = (await trials.run(entrants, "full")).sort(byResult);
  // A full run may put the limit at a lighter or a heavier load than the long run did.
  for (const trial of confirmed.slice(0, 2)) await trials.climb(trial, "full");
  const [top] = trials.all("full").sort(byResult);
  if (!top?.point)
    throw new InputError("Cannot simulate any of the configurations", "Run tritonsim simulate with the same flags");
  const [plainest = top] = trials
    .all("full")
    .filter((trial) => isAsGood(trial, top) && (trials.goal.objective !== "load" || trial.level >= top.level))
    .sort((a, b) => complexityOf(a.choice) - complexityOf(b.choice) || a.level - b.level);
  return betweenLevels(trials, await simplify(trials, plainest, top));
}

/** The next best configurations that keep the limits, and behave unlike the winner and each other. */
export async function runnersUp(trials: Trials, winner: Trial): Promise<Trial[]> {
  const found = [winner];
  const isFresh = (trial: Trial) =>
    distinct([...found, trial], RUNNERS_UP + 1).includes(trial) &&
    found.every(({ choice }) => settingsOf(choice).join() !== settingsOf(trial.choice).join());
  const others = trials.all("full").filter(({ sloRatio }) => sloRatio <= 1);
  const byComplexity = (a: Trial, b: Trial) => complexityOf(a.choice) - complexityOf(b.choice);
  const rank = (trial: Trial) => (isAsGood(trial, winner) ? 0 : 1);
  others.sort((a, b) => rank(a) - rank(b) || (rank(a) === 0 ? byComplexity(a, b) : byResult(a, b)));
  for (const other of others) {
    if (!isFresh(other)) continue;
    const tidied = await tidy(trials, other);
    found.push(isFresh(tidied) ? tidied : other);
    if (found.length > RUNNERS_UP) break;
  }
  return found.slice(1).sort(byResult);
}
