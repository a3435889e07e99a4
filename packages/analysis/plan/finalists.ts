/** From a search's trials to the configurations that are worth confirming. */
import { InputError } from "@tritonsim/core";
import { byMerit } from "./search.ts";
import { settle } from "./settle.ts";
import { complexityOf, isAsGood, simplify, TIE, tidy } from "./simplicity.ts";
import { isSame } from "./space.ts";
import { byResult, distinct, type Trial, type Trials } from "./trials.ts";

/** The long runs that get a full one. */
const RACED = 8;

/** A long run that is no further above a limit may pass in a full one. */
const NEAR_MISS = 1.05;

const RUNNERS_UP = 2;

/** The search skips concurrencies, and one short of its next level may still keep the limits and gain something. */
export async function betweenLevels(trials: Trials, best: Trial): Promise<Trial> {
  const { study, goal } = trials;
  const [from, to] = [best.load.concurrency, goal.levels[best.level + 1]?.concurrency];
  if (study.scenario.concurrency !== undefined || typeof from !== "number" || typeof to !== "number") return best;
  if (to === from + 1 || best.sloRatio > 1) return best;
  const levels = Array.from({ length: to - from }, (_, extra) => ({ ...best.load, concurrency: from + extra }));
  const finer = await trials.but({ goal: { ...goal, levels } }).climb({ ...best, level: 0 }, "confirm");
  return finer && finer.sloRatio <= 1 && finer.value > (1 + TIE) * best.value ? { ...finer, level: best.level } : best;
}

/** The best full run of a finished search, and the simplest that ties with it. */
export async function winnerOf(trials: Trials): Promise<{ top: Trial; winner: Trial }> {
  const long = trials.all("long");
  const ranked = byMerit(trials, long);
  const leaders = long.toSorted(byResult).slice(0, 1);
  const nearMisses = ranked.filter(({ level, sloRatio }) => level > (leaders[0]?.level ?? 0) && sloRatio <= NEAR_MISS);
  const entrants = distinct([...leaders, ...distinct(nearMisses, RACED / 2), ...ranked], RACED);
  const raced = (await trials.run(entrants, "full")).sort(byResult);
  // A full run may put the limit at a lighter or a heavier load than the long run did.
  const level = (trial: Trial) =>
    trials.goal.objective === "load" ? settle(trials, trial, "full") : trials.climb(trial, "full");
  await Promise.all(
    raced
      .filter((trial, index) => raced.findIndex(({ choice }) => isSame(choice, trial.choice)) === index)
      .slice(0, 2)
      .map(level),
  );
  const [top] = trials.all("full").sort(byResult);
  if (!top?.point)
    throw new InputError("Cannot simulate any of the configurations", "Run tritonsim simulate with the same flags");
  const [plainest = top] = trials
    .all("full")
    .filter((trial) => isAsGood(trial, top) && (trials.goal.objective !== "load" || trial.level >= top.level))
    .sort((a, b) => complexityOf(a.choice) - complexityOf(b.choice) || a.level - b.level);
  return { top, winner: await simplify(trials, plainest, top) };
}

/** The next best configurations that keep the limits, and behave unlike the winner and each other. */
export async function runnersUp(trials: Trials, winner: Trial): Promise<Trial[]> {
  const found = [winner];
  const isFresh = (trial: Trial) =>
    distinct([...found, trial], RUNNERS_UP + 1).includes(trial) &&
    found.every(({ choice }) => !isSame(choice, trial.choice));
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
