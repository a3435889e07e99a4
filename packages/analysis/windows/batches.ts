/**
 * The batch size that a mean time of Triton's belongs to. Each request is charged its whole batch, so a batch of 8 counts
 * eight times, and the mean is the time of a batch larger than the mean batch: by the sizes' variance over their mean.
 */
import { curveFunction, type Model, type ModelCost, type ModelMeasurement, phaseDetail, sumOf } from "@tritonsim/core";
import type { ModelPrediction } from "@tritonsim/simulator";

/** Fewer merged requests than this in a simulation say nothing of how batches vary. */
const FEW_MERGED = 20;

/** What a simulation of a level shows of a model, and the counters do not. */
export interface Hidden {
  /** The variance of the requests in a batch, over the mean of those beyond the first. It is 1 for a Poisson count. */
  dispersion: number;
  /** The infer phase over its cost: above 1 where it waited for a GPU or for cores. */
  stretch: number;
  /** For a source that does not count executions, as a sample of traces does not. */
  meanBatchSize?: number;
}

/** How far the logarithm of a simulated `stretch` may be off, as a share of it. */
export const WAIT_ERROR = 0.15;

/** What is taken before any simulation. */
export const UNSIMULATED: Hidden = { dispersion: 1, stretch: 1 };

/** The items in a request. */
export function rowsOf({ inferences, requests = 0, cacheHitRate = 0 }: ModelMeasurement): number {
  return Math.max(1, (inferences ?? 0) / (requests * (1 - cacheHitRate)) || 1);
}

/** The mean, over requests, of the items in the batch that each ran in. It is unknown without the count of executions. */
export function chargedSize(figures: ModelMeasurement, model: Model | undefined, dispersion = 1): number | undefined {
  const { meanBatchSize } = figures;
  if (!meanBatchSize) return undefined;
  const rows = rowsOf(figures);
  const merged = Math.max(1, meanBatchSize / rows);
  const largest = Math.max(meanBatchSize, model?.config.max_batch_size ?? Number.POSITIVE_INFINITY);
  // No sizes between one request and a full batch can vary by more than a mix of those two.
  const most = Math.max(0, largest / rows - merged);
  return rows * (merged + (Math.min(dispersion, most) * (merged - 1)) / merged);
}

/** The executions in progress on average, in a time in which a model counted these figures. */
export function busyOf({ executions, requests = 0, computeMs = 0 }: ModelMeasurement, seconds: number): number {
  return ((executions ?? requests) * computeMs) / 1000 / seconds;
}

/** Reads what is hidden off a simulation, in which requests had `rows` items. */
export function hiddenIn(simulated: ModelPrediction | undefined, cost: ModelCost, rows: number): Hidden {
  const batches = simulated?.batches ?? [];
  const sum = (figure: (size: number, inferMs: number) => number) =>
    sumOf(batches, ({ executions, batchSize, inferMs }) => executions * figure(batchSize, inferMs));
  const [count, items] = [sum(() => 1), sum((size) => size)];
  if (!simulated || count === 0) return UNSIMULATED;
  const each = Math.round(rows);
  const merged = items / each - count;
  const variance = sum((size) => ((size - items / count) / each) ** 2);
  const isTold = merged >= FEW_MERGED && batches.every(({ batchSize }) => batchSize % each === 0);
  const { ms, steps } = phaseDetail(cost.infer);
  const at = curveFunction(ms, steps);
  const stretch = sum((size, inferMs) => size * inferMs) / sum((size) => size * at(size));
  return {
    dispersion: isTold && Math.abs(rows / each - 1) < 0.05 ? variance / merged : UNSIMULATED.dispersion,
    meanBatchSize: items / count,
    // A caller's wait is in its callees' counters.
    stretch: cost.calls?.length || !(stretch > 0 && Number.isFinite(stretch)) ? 1 : stretch,
  };
}
