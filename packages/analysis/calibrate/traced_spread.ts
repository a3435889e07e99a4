import { sumOf, withDescendants } from "@tritonsim/core";
import type { Placement } from "./timings.ts";

/** Fewer executions than this say little of their spread. */
const FEW_TRACES = 8;
/** A request that queued for less than this, in milliseconds, met an idle instance. */
const IDLE_QUEUE_MS = 0.5;
/** The distance between a normal distribution's quartiles, in standard deviations. */
const QUARTILES = 1.349;

/**
 * The spread of a model's infer phase, from the traces beside monitoring. A trace does not give the size of its batch,
 * so where batches form only requests that met an idle instance count: they ran alone. The quartiles ignore the odd stall.
 */
export function tracedSpread(placements: readonly Placement[], makesCalls: boolean): number | undefined {
  const times = placements.flatMap(({ evidence: { run, monitored }, model: { name, config } }) =>
    withDescendants(monitored ? (run.traces ?? []) : []).flatMap(({ model, execution, queueMs = 0, children }) => {
      const mayBeMerged = (config.dynamic_batching ?? config.sequence_batching) && queueMs > IDLE_QUEUE_MS;
      // Without its calls in the trace, a caller's time is mostly theirs.
      if (model !== name || !execution || mayBeMerged || (makesCalls && children.length === 0)) return [];
      const ms = execution.inferMs - sumOf(children, ({ serverMs }) => serverMs);
      return ms > 0 ? ms : [];
    }),
  );
  const sorted = Float64Array.from(times).sort();
  const at = (share: number) => sorted[Math.round(share * (sorted.length - 1))] ?? 1;
  return sorted.length < FEW_TRACES ? undefined : Math.max(0.005, Math.log(at(0.75) / at(0.25)) / QUARTILES);
}
