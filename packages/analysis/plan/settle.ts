/** The heaviest load at which one configuration keeps its limits. */
import type { Length } from "./race.ts";
import type { Attempt, Trial, Trials } from "./trials.ts";

/** Request rates that are this close count as one. */
const RESOLUTION = 1.015;

/**
 * Brackets it from the attempt's level in growing steps, then bisects. More requests in flight are no gain in themselves,
 * so a closed loop is only ever lowered. If no level holds, it gives the attempt's own trial.
 */
export async function settle(trials: Trials, { choice, level }: Attempt, length: Length): Promise<Trial> {
  const { levels, objective } = trials.goal;
  const at = async (other: number): Promise<Trial> => {
    const [trial] = await trials.run([{ choice, level: trials.nearestLevel(other) }], length);
    if (!trial) throw new RangeError("A goal has no level of load");
    return trial;
  };
  const rateAt = (other: number) => Number(levels[other]?.requestRate);
  const isNext = (low: number, high: number) => high - low <= 1 || rateAt(high) <= RESOLUTION * rateAt(low);
  const first = await at(level);
  let [held, missed] =
    first.sloRatio <= 1 ? [first, objective === "load" ? levels.length : first.level + 1] : [undefined, first.level];
  const tryAt = async (other: number) => {
    const trial = await at(other);
    if (trial.sloRatio <= 1) held = trial;
    else missed = trial.level;
  };
  // Rates are searched in steps of 1%.
  const least = rateAt(first.level + 1) < 1.02 * rateAt(first.level) ? 2 : 1;
  for (let step = least; !held && missed > 0; step *= 2) await tryAt(missed - step);
  for (let step = least; held && missed === levels.length && held.level < missed - 1; step *= 2)
    await tryAt(held.level + step);
  while (held && !isNext(held.level, missed)) await tryAt(Math.floor((held.level + missed) / 2));
  return held ?? first;
}
