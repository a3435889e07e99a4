/** Where a request's time goes, apart from the stages' queues and compute. */
import { type ModelMeasurement, sumOf } from "@tritonsim/core";
import * as T from "../thresholds.ts";
import { isEnsemble, type LoadLevel, type StageFacts } from "./stages.ts";

/** Times for one request to the entry model. */
export interface TimeBudget {
  /** The latency, or without a client's figures the time in the server. */
  totalMs: number | undefined;
  /** Between the client and the server's core, where that can be told from the time inside. */
  outsideMs: number | undefined;
  /** In the stages, but in neither their queues nor their compute. */
  overheadMs: number;
  /** In an ensemble or BLS entry model, and in no figure of any step. */
  hiddenMs: number;
  /** The part of an ensemble's sum of compute times that belongs to steps with no figures. */
  unlistedMs: number;
  /** Whether the entry model is an ensemble and none of its steps has figures. Its compute time is their sum. */
  stepsMissing: boolean;
  /** The server's time, where it cannot be true. It is then in none of the above. */
  impossibleMs: number | undefined;
}

/** The time of a request in a model that is neither queue nor compute. */
export function overheadOf({ overheadMs, serverMs = 0, queueMs = 0, computeMs = 0 }: ModelMeasurement): number {
  const ms = overheadMs ?? Math.max(0, serverMs - queueMs - computeMs);
  return ms < T.IMPOSSIBLE_OVERHEAD_MS ? ms : 0;
}

/** Divides up the time of a request. */
export function timeBudgetOf(level: LoadLevel, stages: StageFacts[], latencyMs: number | undefined): TimeBudget {
  const { point, entry } = level;
  const own = point.entry ?? {};
  const ensemble = isEnsemble(level, entry, own);
  const wraps = ensemble || own.computeMs === undefined;
  const countedMs = (own.queueMs ?? 0) + (own.computeMs ?? 0);
  const claimedMs = own.serverMs ?? countedMs;
  // A mean can lie far above the median, so without the client's mean only its highest percentile is a bound.
  const clientMs = point.latencyMs.mean ?? Math.max(0, ...Object.values(point.latencyMs));
  const impossible = clientMs ? claimedMs > T.IMPOSSIBLE * clientMs : claimedMs - countedMs > T.IMPOSSIBLE_OVERHEAD_MS;
  const serverMs = (impossible ? undefined : own.serverMs) ?? (wraps ? undefined : countedMs);
  const totalMs = latencyMs ?? serverMs;
  const insideMs = Math.min(serverMs ?? totalMs ?? 0, totalMs ?? 0);

  const direct = stages.filter(
    ({ stage }) => !stages.some((other) => other.stage.model === stage.calledBy && other.stage.waitingMs > 0),
  );
  const perEntry = (read: (one: StageFacts) => number) =>
    sumOf(direct, (one) => one.stage.requestsPerEntry * read(one));
  const listedMs = perEntry(({ stage }) => stage.computeMs);
  const computeMs = Math.max(listedMs, own.computeMs ?? 0);
  const restMs = Math.max(0, insideMs - perEntry(({ stage }) => stage.queueMs) - computeMs);
  // Branches side by side have their overheads at the same time.
  const overheadMs = Math.min(
    restMs,
    perEntry(({ figures }) => overheadOf(figures)),
  );
  return {
    totalMs,
    outsideMs: latencyMs === undefined || serverMs === undefined ? undefined : Math.max(0, latencyMs - serverMs),
    overheadMs,
    // A table with a queue and no compute time does not say how much of the rest is work.
    hiddenMs: wraps && (own.serverMs ?? own.computeMs ?? stages[0]) !== undefined ? restMs - overheadMs : 0,
    unlistedMs: ensemble ? computeMs - listedMs : 0,
    stepsMissing: ensemble && stages.length === 0 && Boolean(own.computeMs),
    impossibleMs: impossible ? claimedMs : undefined,
  };
}
