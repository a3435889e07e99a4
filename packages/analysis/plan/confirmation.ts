/** From the search's favourites to promises: each is run on fresh seeds, and lowered to the load that it surely carries. */
import { formatPercent } from "@tritonsim/core";
import { betweenLevels, runnersUp, winnerOf } from "./finalists.ts";
import { settle } from "./settle.ts";
import { TIE } from "./simplicity.ts";
import type { SlowEnd } from "./slow_end.ts";
import { type Choice, isSame, settingsOf } from "./space.ts";
import { byResult, type Trial, type Trials } from "./trials.ts";

/** The share of the answer's effort that goes into confirming anything else. */
export const SIDE_EFFORT = 0.125;

/** What was confirmed. */
export interface Confirmed {
  /** The answer, or else the nearest miss. */
  best: Trial;
  others: Trial[];
  /** The configs as they are, unless the limits on batches or instances rule them out. */
  present: Trial | undefined;
  /** A sentence on a gain that was not taken. */
  declined: string | undefined;
}

/** A doubt that moves both configurations alike leaves a gain standing, so only what the changes add to it counts. */
async function doubtOnGain(winner: Trial, present: Trial, slowEnd: (choice: Choice) => Promise<SlowEnd>) {
  const gain = winner.value / present.value - 1;
  if (present.sloRatio > 1 || isSame(winner.choice, present.choice)) return undefined;
  const [after, before] = await Promise.all([slowEnd(winner.choice), slowEnd(present.choice)]);
  const old = (reason: string) => before.doubts.find((doubt) => doubt.reason === reason)?.throughput ?? 0;
  const doubt = after.doubts.find(({ reason, throughput }) => throughput - old(reason) > Math.max(TIE, gain));
  const changes = winner.choice.flatMap((option) => option.changes).join("; ");
  return (
    doubt &&
    `A gain of ${formatPercent(gain, 1)} (${changes}) is within the doubt on ${doubt.reason}, so it is not taken: measure that first`
  );
}

/** Chooses among a finished search's trials, and confirms the choice. */
export async function confirm(trials: Trials, slowEnd: (choice: Choice) => Promise<SlowEnd>): Promise<Confirmed> {
  const { top, winner } = await winnerOf(trials);
  const isAllowed = settingsOf(trials.present).length === 0;
  const asItIs = isAllowed ? await trials.climb({ choice: trials.present, level: winner.level }, "long") : undefined;
  const [alike = winner] = await trials.run([winner], "long");
  const declined = asItIs && (await doubtOnGain(alike, asItIs, slowEnd));
  const chosen = declined ? asItIs : winner;
  const side = trials.but({ effort: SIDE_EFFORT * trials.effort });
  const aside = async () => {
    const others = declined ? [] : await runnersUp(trials, chosen);
    return Promise.all([...(asItIs ? [asItIs] : []), ...others].map((trial) => settle(side, trial, "confirm")));
  };
  let [best, rest] = await Promise.all([settle(trials, chosen, "confirm"), aside()]);
  const present = asItIs && rest.shift();
  // The favourite may lose much: to its own slow end, or by a whole camera if it was just within the limits.
  const hasLost = best.sloRatio > 1 || best.value < (1 - 4 * TIE) * top.value;
  const better = rest.filter((trial) => byResult(trial, best) < 0).sort(byResult);
  const rival = [...better, top].find(({ choice, sloRatio }) => sloRatio <= 1 && !isSame(choice, best.choice));
  if (hasLost && !declined && rival) {
    const other = await settle(trials, rival, "confirm");
    if (other.sloRatio <= 1 && (best.sloRatio > 1 || other.value > (1 + 2 * TIE) * best.value))
      [best, rest] = [other, [best, ...rest.filter(({ choice }) => !isSame(choice, other.choice))]];
  }
  best = await betweenLevels(trials, best);
  const others = rest
    .filter(({ sloRatio }) => sloRatio <= 1 && best.sloRatio <= 1)
    .sort(byResult)
    .slice(0, 2);
  return { best, others, present: present && isSame(present.choice, best.choice) ? best : present, declined };
}
