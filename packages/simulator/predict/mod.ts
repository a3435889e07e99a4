export { describeLimit } from "./describe.ts";
export { idleLoadSettings } from "./idle_settings.ts";
export { gpuMemory } from "./memory.ts";
export type * from "./prediction.ts";
export { capacityLimits, type ProfileLike, type SimulateOptions, simulate } from "./simulate.ts";
export { LATENCY_FIGURES, sloMisses } from "./slo.ts";
export { recordTimeline, type Timeline } from "./timeline.ts";
export { type TraceEvent, traceEvents } from "./trace_events.ts";
