/** A model's cost curve from monitoring. Traffic rises and falls, batches grow and shrink with it, and so the means trace the curve. */
import {
  type BatchTimes,
  clamp,
  curveFunction,
  figuresIn,
  lookUp,
  type ModelMeasurement,
  median,
  replacedAt,
  sumOf,
} from "@tritonsim/core";
import { busyOf, chargedSize, groupByLoad, ownInferMs, UNSIMULATED, WAIT_ERROR } from "../windows/mod.ts";
import { fitLine, type Knot } from "./curves.ts";
import { fitLeastSquares, isConvincing, loss } from "./least_squares.ts";
import type { Placement } from "./timings.ts";
import type { Traffic } from "./traffic.ts";

/** Where several entries share a level, each model's windows are parted again by its own load. */
const PARTS_OF_A_LEVEL = 3;

/** What the mean of a window is taken to rest on, where it comes from a sample of traces. */
const UNCOUNTED_EXECUTIONS = 10;

/** The relative error of a mean: what no number of executions removes, and that of a single one. */
const MEAN_ERROR = { drift: 0.01, ofOne: 0.15 };
/** How far the part of a batch size that was simulated may be off in one mean, and in all of them alike. */
const SIZE_ERROR = { each: 0.25, alike: 0.15 };
/** The share of a batch's time that grows with its size, before any is seen. */
const GROWING_SHARE = { centre: 0.5, sigma: 0.35 };
/** How far a knot may lie off the line between its neighbours, as the sigma of its logarithm. */
const BEND_SIGMA = 0.12;
/** A mean that the curve misses by this many standard errors, and as many times the usual miss, is left out. */
const STALL = 6;
/** A slope counts as seen if the windows narrow it to this share of its prior. */
const SEEN = 0.6;

/** The mean phases of some windows, at the batch size that they belong to. */
export interface WindowTimes extends BatchTimes {
  /** The part of `batchSize` above the mean that was counted. */
  simulatedSize: number;
  /** What `inferMs` was divided by, for waiting. */
  stretch: number;
}

/** A knot, and the standard error of its logarithm. */
export interface FittedKnot extends Knot {
  sigma: number;
}

/** A model's times at each level of a run's monitoring, with the waiting for calls, GPUs and cores taken out. */
export function windowTimes({ evidence, model, instances }: Placement, traffic: Traffic): WindowTimes[] {
  const { monitored, points } = evidence;
  if (!monitored) return [];
  const since = replacedAt(monitored.monitoring, model.name) ?? 0;
  const calls = lookUp(traffic, model.name)?.calls ?? [];
  return points.flatMap((point) => {
    const { dispersion, stretch, meanBatchSize: simulated } = point.monitored?.hidden.get(model.name) ?? UNSIMULATED;
    const current = point.monitored?.level.windows.filter(({ startSeconds }) => startSeconds >= since) ?? [];
    const parts = monitored.entries.length > 1 ? groupByLoad(current, [model.name], PARTS_OF_A_LEVEL) : [current];
    return parts.flatMap((windows) => {
      const figures = figuresIn(windows, model.name);
      if (!figures?.inferMs) return [];
      const { inputMs = 0, outputMs = 0, executions = UNCOUNTED_EXECUTIONS * windows.length } = figures;
      // A batch takes what came while the one before it ran.
      const arrived =
        busyOf(
          figures,
          sumOf(windows, ({ seconds }) => seconds),
        ) / instances;
      const likely = simulated ?? (model.config.dynamic_batching ? Math.max(1, arrived) : 1);
      const batchSize = chargedSize({ meanBatchSize: likely, ...figures }, model, dispersion) ?? 1;
      const { meanBatchSize = 1 } = figures;
      const models = new Map<string, ModelMeasurement>(
        calls.map((call) => [call.model, figuresIn(windows, call.model) ?? {}]),
      );
      const inferMs = ownInferMs(figures, batchSize, calls, { models }) / stretch;
      return { batchSize, executions, inputMs, inferMs, outputMs, simulatedSize: batchSize - meanBatchSize, stretch };
    });
  });
}

/** Fits the times at some sizes. The loss resists the odd window in which the load changed, or the host stalled. */
function fitAt(sizes: readonly number[], times: readonly WindowTimes[]) {
  const weighed = times.map(({ batchSize, inferMs, executions }) => ({
    size: batchSize,
    ms: inferMs,
    weight: Math.min(executions, 400),
  }));
  const { base, perItem } = fitLine(weighed);
  const unknowns = sizes.map((size) => {
    const prior = Math.log(Math.max(1e-4, base + perItem * size));
    return { prior, sigma: 2, step: 0.02, min: prior - 3, max: prior + 3 };
  });
  const residualsOf = (values: readonly number[]) => {
    const knots = sizes.map((size, index) => ({ size, ms: Math.exp(values[index] ?? 0) }));
    const at = curveFunction(Object.fromEntries(knots.map(({ size, ms }) => [size, ms])));
    const ofTimes = times.map(({ batchSize, inferMs, executions, simulatedSize }) => {
      const ofSize = (SIZE_ERROR.each * simulatedSize * perItem) / (base + perItem * batchSize);
      return (
        Math.log(at(batchSize) / inferMs) /
        Math.hypot(MEAN_ERROR.drift, MEAN_ERROR.ofOne / Math.sqrt(executions), ofSize)
      );
    });
    const ofShape = knots.flatMap((knot, index) => {
      const [before, after] = [knots[index - 1], knots[index + 1]];
      if (!before) return [];
      const growing = (knot.ms / before.ms - 1) / (knot.size / before.size - 1);
      const rise = (growing - GROWING_SHARE.centre) / GROWING_SHARE.sigma;
      if (!after) return rise;
      const between = before.ms + ((after.ms - before.ms) * (knot.size - before.size)) / (after.size - before.size);
      return Math.log(knot.ms / between) / BEND_SIGMA;
    });
    return [...ofTimes, ...ofShape];
  };
  const { values, sigmas, residuals } = fitLeastSquares(
    unknowns,
    residualsOf,
    unknowns.map(({ prior }) => prior),
    [...sizes.keys()],
    20,
  );
  const knots = sizes.map((size, index) => ({ size, ms: Math.exp(values[index] ?? 0), sigma: sigmas[index] ?? 0 }));
  return { knots, loss: loss([], [], residuals), misses: residuals.slice(0, times.length).map(Math.abs) };
}

/** A line through the sizes that were seen, unless a knot in each octave fits convincingly better. */
function bestFit(times: readonly WindowTimes[]) {
  const sizes = times.map(({ batchSize }) => batchSize);
  // A count that is a request out, at the ends of a window, must not move a knot by a whole item.
  const low = Math.max(1, Math.floor(1.02 * Math.min(...sizes)));
  const high = Math.max(low + 1, Math.ceil(Math.max(...sizes) / 1.02));
  const line = fitAt([low, high], times);
  const octaves = Array.from({ length: Math.round(Math.log2(high / low)) - 1 }, (_, index) => low * 2 ** (index + 1));
  const bent = octaves.length > 0 ? fitAt([low, ...octaves, high], times) : line;
  return isConvincing(bent.loss, line.loss) ? bent : line;
}

/** A mean that holds a stall or a cold start would make the whole curve seem uncertain. */
function withoutStalls(times: readonly WindowTimes[]): readonly WindowTimes[] {
  const { misses } = bestFit(times);
  const most = STALL * Math.max(1, median(misses) ?? 0);
  return times.filter((_, index) => (misses[index] ?? 0) <= most);
}

/** The knots of a model's infer phase: one if batches never varied, two if a line will do, and otherwise one in each octave. */
export function windowKnots(all: readonly WindowTimes[]): FittedKnot[] {
  const times = withoutStalls(all);
  const mean = (figure: (one: WindowTimes) => number) =>
    sumOf(times, (one) => one.executions * figure(one)) / sumOf(times, (one) => one.executions);
  const { knots } = bestFit(times);
  const [first, last] = [knots[0], knots.at(-1)];
  if (!first || !last) return [];
  const [low, high] = [first.size, last.size];
  // The quietest windows fix the curve's height, and its slope rests on the busy ones.
  const ofWaiting = WAIT_ERROR * Math.min(...times.map(({ stretch }) => Math.abs(Math.log(stretch))));
  const waitingInSlope = WAIT_ERROR * Math.abs(mean(({ stretch }) => Math.log(stretch)));
  const slopeSigma = (Math.hypot(first.sigma, last.sigma) * last.ms) / first.ms / (high / low - 1);
  if (slopeSigma > SEEN * GROWING_SHARE.sigma) {
    const [size, at] = [
      Math.round(mean(({ batchSize }) => batchSize)),
      curveFunction({ [low]: first.ms, [high]: last.ms }),
    ];
    const sigma = Math.hypot(
      MEAN_ERROR.drift,
      MEAN_ERROR.ofOne / Math.sqrt(sumOf(times, (one) => one.executions)),
      ofWaiting,
    );
    return [{ size, ms: at(size), sigma }];
  }
  const counted = sumOf(times, (one) => one.batchSize - one.simulatedSize - low);
  const simulatedShare = clamp(1 - counted / sumOf(times, (one) => one.batchSize - low), 0, 1) || 0;
  let before = first;
  return knots.map(({ size, ms, sigma }) => {
    // No batch takes less than a smaller one, or more than its parts.
    const own = clamp(ms, before.ms, (before.ms * size) / before.size);
    before = {
      size,
      ms: own,
      sigma: Math.hypot(
        sigma,
        ofWaiting,
        Math.hypot(SIZE_ERROR.alike * simulatedShare, waitingInSlope) * (1 - first.ms / own),
      ),
    };
    return before;
  });
}
