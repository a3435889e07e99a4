/**
 * Predicts what a Triton model repository does under a load. It has no I/O and no clock, so the same code runs in Node,
 * Deno, a worker and a page.
 *
 * @module
 */
export { usedModels } from "./deployment/resolve.ts";
export { describeLimit, describeLoad } from "./predict/describe.ts";
export { idleLoadSettings } from "./predict/idle_settings.ts";
export type * from "./predict/prediction.ts";
export { capacityLimits, type ProfileLike, type SimulateOptions, simulate } from "./predict/simulate.ts";
export { sloMisses } from "./predict/slo.ts";
export { recordTimeline, type Timeline } from "./predict/timeline.ts";
export { type TraceEvent, traceEvents } from "./predict/trace_events.ts";
export type { ExecutionRecord, Observer, RequestRecord } from "./server/observer.ts";
