/** Of two answers that are as good as each other, the one with fewer changes and fewer instances is better. */
import { sumOf } from "@tritonsim/core";
import type { Option } from "./options.ts";
import { type Choice, neighboursOf } from "./space.ts";
import type { Attempt, Trial, Trials } from "./trials.ts";

/** Results within this share of each other are equal. */
export const TIE = 0.0075;

/** The room under a limit that is worth a change. */
const MARGIN = 0.05;

/** The simpler options of a dimension that are tried. */
const OPTIONS_TRIED = 6;

/** One for each change, and a little for its size: instances or max batch, then delay. */
function optionComplexity({ changes, at: [size = 1, delayUs = 0] }: Option): number {
  return changes.length === 0 ? 0 : changes.length + 0.1 * Math.log2(size) + 0.01 * Math.log1p(Math.max(0, delayUs));
}

/** How far a choice is from the present configs. */
export function complexityOf(choice: Choice): number {
  return sumOf(choice, optionComplexity);
}

/** Whether a trial is as good as a reference of the same length of run. It may not give up the last of its margin. */
export function isAsGood(trial: Trial, reference: Trial): boolean {
  const isUnchanged = complexityOf(trial.choice) === 0;
  const allowed = Math.min(1, Math.max(isUnchanged ? 1 : 1 - MARGIN, (1 + TIE) * reference.sloRatio));
  return trial.sloRatio <= Math.max(allowed, reference.sloRatio) && trial.value >= (1 - TIE) * reference.value;
}

/** Undoes or shrinks one change after another. `firstGood` gives the first of some attempts that is good enough. */
async function walkDown(
  { space, present, goal }: Trials,
  start: Attempt,
  firstGood: (attempts: Attempt[]) => Promise<Attempt | undefined>,
): Promise<Attempt> {
  let current = start;
  const take = async (choices: Choice[], steps = [0]) => {
    const next = await firstGood(
      choices.flatMap((choice) => steps.map((step) => ({ choice, level: current.level - step }))),
    );
    current = next ?? current;
    return next !== undefined;
  };
  await take([present]);
  for (const [index, dimension] of space.entries()) {
    const simpler = (option = current.choice[index] ?? dimension.present) =>
      [...new Set([dimension.present, ...neighboursOf(dimension, option)])]
        .filter((other) => optionComplexity(other) < optionComplexity(option))
        .sort((a, b) => optionComplexity(a) - optionComplexity(b))
        .map((other) => current.choice.with(index, other));
    // In pairs, since the simplest options are the likeliest and spare the runs of the others.
    for (let skipped = 0; skipped < OPTIONS_TRIED; ) {
      skipped = (await take(simpler().slice(skipped, skipped + 2))) ? 0 : skipped + 2;
    }
  }
  if (goal.objective === "throughput") while (await take([current.choice], [3, 1]));
  return current;
}

/** The simplest configuration and the lowest concurrency near `start` whose full run is as good as `best`. */
export async function simplify(trials: Trials, start: Trial, best: Trial): Promise<Trial> {
  const [reference = best] = await trials.run([best], "long");
  const simplest = await walkDown(trials, start, async (attempts) => {
    // Long runs propose, and a full run decides.
    for (const proposed of await trials.run(attempts, "long")) {
      const [trial] = isAsGood(proposed, reference) ? await trials.run([proposed], "full") : [];
      if (trial && isAsGood(trial, best)) return trial;
    }
    return undefined;
  });
  return (await trials.run([simplest], "full"))[0] ?? start;
}

/** A runner-up without the changes that short runs show to be idle, if a long run then still keeps the limits. */
export async function tidy(trials: Trials, start: Trial): Promise<Trial> {
  const [reference = start] = await trials.run([start], "short");
  const simplest = await walkDown(trials, start, async (attempts) =>
    (await trials.run(attempts, "short")).find((trial) => isAsGood(trial, reference)),
  );
  return (await trials.run([simplest], "long")).find(({ sloRatio }) => sloRatio <= 1) ?? start;
}
