/** Why a run, or one of its points, may say little about the server. */
import { formatPercent, type MeasuredPoint, type Repository, type Run } from "@tritonsim/core";

/** Throughput may rise this much faster than concurrency before the lower point is doubted. */
const SUPERLINEAR = 1.15;
/** The share of late sends from which a rate was not the rate asked for. */
const MAX_LATE_SHARE = 0.05;

/** Why a run cannot be used at all, if so. A config is guessed only for one model, where no run has its own. */
export function distrustRun(run: Run, anyHasConfigs: boolean): string | undefined {
  if (run.points.length === 0 && run.totals.size === 0 && !run.engine) return "it holds no measurement";
  if (run.sharedWith?.length && !run.points.every(({ beside }) => beside))
    return `${run.sharedWith.join(" and ")} ran at the same time, under a load that the files do not give`;
  if (run.repository || run.engine) return undefined;
  const hasSeveralModels = run.totals.size > 1 || run.points.some(({ models }) => models.size > 0);
  return hasSeveralModels || anyHasConfigs ? "the configs that it ran under are unknown" : undefined;
}

/** Whether any batcher waits for more requests. */
export function hasQueueDelay({ models }: Repository): boolean {
  return [...models.values()].some(({ config }) =>
    [config.dynamic_batching, config.sequence_batching?.oldest, config.sequence_batching?.direct].some(
      (batcher) => batcher?.max_queue_delay_microseconds,
    ),
  );
}

function isSuperlinear(point: MeasuredPoint, points: readonly MeasuredPoint[]): boolean {
  const perWorker = ({ throughput, concurrency }: MeasuredPoint) => throughput / (concurrency ?? Number.NaN);
  // More requests in flight also take a larger share from other clients.
  return (
    !point.beside &&
    points.some(
      (other) =>
        (other.concurrency ?? 0) > (point.concurrency ?? 0) && perWorker(other) > SUPERLINEAR * perWorker(point),
    )
  );
}

/** Why a point says nothing about the server, if so. Only a queue delay can make more requests in flight each go faster. */
export function distrustPoint(point: MeasuredPoint, { points }: Run, hasDelay: boolean): string | undefined {
  if (!(point.throughput > 0) || !(point.concurrency ?? point.requestRate)) return "nothing was answered";
  if (point.unstable) return "it never settled";
  if (point.clientLimited) return "the client was the limit";
  if (point.otherTraffic) return "the server had other traffic";
  if (point.overloaded) return "it was overloaded, so its latency only tells how long it ran";
  if ((point.lateShare ?? 0) > MAX_LATE_SHARE)
    return `${formatPercent(point.lateShare ?? 0)} of its requests were sent late, so the client was the limit`;
  if (!hasDelay && isSuperlinear(point, points))
    return "throughput grows faster than concurrency from here, which fixed costs cannot do";
  return undefined;
}

/** A spread wider than the distance from the median to p99 takes a few requests far beyond p99. */
export function isCold({
  latencyMs: { mean = 0, p50 = 0, p99 = Number.POSITIVE_INFINITY },
  latencyDeviationMs = 0,
}: MeasuredPoint): boolean {
  return latencyDeviationMs > p99 - p50 && mean > 1.03 * p50;
}
