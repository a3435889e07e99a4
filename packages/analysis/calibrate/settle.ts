/**
 * Counters hide how batch sizes varied and how long executions waited for a GPU or a core. A simulation of the same
 * rates shows both, given the costs; and the costs follow, given both. This goes round until they agree.
 */
import { type Host, lookUp } from "@tritonsim/core";
import { type Hidden, hiddenIn, likeliestSpacing, rowsOf, UNSIMULATED } from "../windows/mod.ts";
import { type CalibrationData, calibrationData } from "./data.ts";
import type { Evidence } from "./evidence.ts";
import { levelPoint } from "./monitored.ts";
import { replay } from "./replay.ts";
import type { Traffic } from "./traffic.ts";
import { Unknowns } from "./unknowns.ts";

const ROUNDS = { least: 2, most: 6 };
/** The rounds end when no knot moves by more than this share. */
const SETTLED = 0.015;
/** A lower cost shortens the wait, which raises the cost again. Going only this far towards each new wait damps that. */
const DAMPING = 0.6;

function resimulated(evidence: Evidence, data: CalibrationData, findsSpacing: boolean): Evidence {
  if (!evidence.monitored) return evidence;
  const unknowns = new Unknowns(data);
  const costs = unknowns.costs(unknowns.start);
  const levels = evidence.points.flatMap((point) => point.monitored?.level ?? []);
  const spacing = findsSpacing && likeliestSpacing(evidence.monitored, levels, costs, evidence.scenario);
  const monitored = { ...evidence.monitored, ...(spacing && { spacing }) };
  const points = evidence.points.flatMap(({ monitored: before }) => {
    if (!before) return [];
    const { models = {} } = replay(evidence, levelPoint(monitored, before.level), costs) ?? {};
    const hidden = [...before.level.models].map(([name, figures]): [string, Hidden] => {
      const { stretch, ...rest } = hiddenIn(lookUp(models, name), lookUp(costs.models, name) ?? {}, rowsOf(figures));
      const earlier = (before.hidden.get(name) ?? UNSIMULATED).stretch;
      return [name, { ...rest, stretch: earlier * (stretch / earlier) ** DAMPING }];
    });
    return levelPoint(monitored, before.level, new Map(hidden));
  });
  return { ...evidence, monitored, points };
}

function hasMoved(before: CalibrationData, after: CalibrationData): boolean {
  return after.models.some(({ infer }, model) =>
    infer.some(({ ms }, knot) => !(Math.abs(ms / (before.models[model]?.infer[knot]?.ms ?? 0) - 1) < SETTLED)),
  );
}

/** The data of a calibration, with what its monitoring hides worked out. `onProgress` is told the share that is done. */
export function settledData(
  evidence: readonly Evidence[],
  traffic: Traffic,
  host: Host,
  onProgress: (share: number) => void,
): CalibrationData {
  let data = calibrationData(evidence, traffic, host);
  for (let round = 1; round <= ROUNDS.most && evidence.some(({ monitored }) => monitored); round++) {
    onProgress((round - 1) / ROUNDS.most);
    const before = data;
    // The first round's costs still hold all the waiting, so its queues are no guide to the spacing.
    data = calibrationData(
      before.evidence.map((one) => resimulated(one, before, round === ROUNDS.least)),
      traffic,
      host,
    );
    if (round >= ROUNDS.least && !hasMoved(before, data)) break;
  }
  return data;
}
