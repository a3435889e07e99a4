/**
 * The ensembles among a server's counters, and their steps, where no config names them. An ensemble is charged almost no
 * queue, and its compute time is the sum of its steps' (`RequestTracker::DecrementCounter` in `ensemble_scheduler.cc`).
 */
import { highest, type ModelMeasurement, sumOf } from "@tritonsim/core";
import * as T from "../thresholds.ts";

type Counted = [name: string, figures: ModelMeasurement];

/** Whether a model's figures allow that it is an ensemble. A fast scheduler's queue is as short. */
export function mayBeEnsemble({ queueMs = 0, requests, executions }: ModelMeasurement): boolean {
  return queueMs < T.ENSEMBLE_QUEUE_MS && !(requests && executions && requests > T.SAME_COUNT * executions);
}

/** A model that may be a step, and how often a request to the ensemble is taken to run it. */
interface Candidate {
  name: string;
  figures: ModelMeasurement;
  /** Its requests for each of the ensemble's. */
  ratio: number;
  runs: number;
}

/** A step gets every request of its ensemble, and answers first. One that gets a whole multiple is presumed to be one. */
function candidatesFor(ensemble: ModelMeasurement, others: Counted[]): Candidate[] {
  const longestMs = T.SAME_COUNT * (ensemble.serverMs ?? Number.POSITIVE_INFINITY);
  return others.flatMap(([name, figures]) => {
    const ratio = (figures.requests ?? 0) / (ensemble.requests ?? Number.NaN);
    if (!(T.SAME_COUNT * ratio >= 1) || (ratio < T.SAME_COUNT && (figures.serverMs ?? 0) > longestMs)) return [];
    return [{ name, figures, ratio, runs: Math.abs(ratio - Math.round(ratio)) < T.WHOLE ? ratio : 0 }];
  });
}

const computeOf = (candidates: Candidate[]) =>
  sumOf(candidates, ({ runs, figures }) => runs * (figures.computeMs ?? 0));

/** How many presumptions are revised in looking for the sum. With more, some set would fit by chance. */
const MAX_REVISIONS = 4;

/** The models whose compute times add up to an ensemble's. Each runs as often as it is counted, once, or never. */
function summingSteps({ computeMs = 0 }: ModelMeasurement, candidates: Candidate[]): Candidate[] {
  for (let revision = 0; revision <= MAX_REVISIONS && computeMs > 0; revision++) {
    const gapMs = computeMs - computeOf(candidates);
    if (Math.abs(gapMs) < T.SAME_SUM * computeMs) return candidates.filter(({ runs }) => runs > 0);
    const moves = candidates.flatMap((one) => [0, 1, one.ratio].map((runs) => ({ one, runs })));
    const best = highest(moves, ({ one, runs }) => -Math.abs(gapMs - (runs - one.runs) * (one.figures.computeMs ?? 0)));
    if (best) best.one.runs = best.runs;
  }
  return [];
}

/** The steps of each model whose counters show that it is an ensemble. A nested one's steps count for the outer too. */
export function countedEnsembles(totals: Map<string, ModelMeasurement>): Map<string, string[]> {
  const ensembles = new Map<string, string[]>();
  const innerFirst = [...totals].sort(([, a], [, b]) => (a.serverMs ?? 0) - (b.serverMs ?? 0));
  for (const [name, own] of innerFirst.filter(([, figures]) => mayBeEnsemble(figures))) {
    const others = [...totals].filter(([other]) => other !== name && !ensembles.has(other));
    const steps = summingSteps(own, candidatesFor(own, others));
    // Two fast models of the same cost are not each other's steps.
    if (steps.length > 1 || steps.some(({ figures }) => !mayBeEnsemble(figures))) {
      ensembles.set(
        name,
        steps.map((step) => step.name),
      );
    }
  }
  return ensembles;
}

/** The likely steps of an ensemble whose sum nothing fits: it has none, as in a trace, or some steps are not listed. */
export function presumedSteps(name: string, totals: Map<string, ModelMeasurement>): string[] {
  const own = totals.get(name) ?? {};
  const others = [...totals].filter(([other]) => other !== name);
  const steps = candidatesFor(own, others).filter(({ runs }) => runs > 0);
  const fits = !own.computeMs || computeOf(steps) < own.computeMs;
  return fits && (own.queueMs ?? 0) < T.ONLY_ENSEMBLE_QUEUE_MS ? steps.map((step) => step.name) : [];
}
