/**
 * Predicts what a Triton model repository does under a load. It has no I/O and no clock, so the same code runs in Node,
 * Deno, a worker and a page.
 *
 * @module
 */
export { effectiveCosts, gpusNeeded, requestKinds, soleEntry, usedModels } from "./deployment/mod.ts";
export type * from "./predict/mod.ts";
export {
  capacityLimits,
  describeLimit,
  gpuMemory,
  idleLoadSettings,
  LATENCY_FIGURES,
  type ProfileLike,
  recordTimeline,
  type SimulateOptions,
  simulate,
  sloMisses,
  type Timeline,
  type TraceEvent,
  traceEvents,
} from "./predict/mod.ts";
export type { ExecutionRecord, Observer, RequestRecord } from "./server/mod.ts";
