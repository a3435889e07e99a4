/** Schedulers: which requests run together, when, and on which instance. They know nothing of how long that takes. */
import type { Model } from "@tritonsim/core";
import { dynamicBatching } from "./dynamic_batcher.ts";
import { ensembleScheduling } from "./ensemble.ts";
import { InstancePool } from "./instance_pool.ts";
import type { SchedulerKind, Scheduling } from "./scheduling.ts";
import { sequenceBatching } from "./sequence_strategies.ts";

export { threadGroups } from "./instance_pool.ts";
export { LimiterPools } from "./limiter_pools.ts";
export { RateLimiter } from "./rate_limiter.ts";
export type { Scheduling } from "./scheduling.ts";

/** The schedulers that a config can ask for. */
const SCHEDULERS: SchedulerKind[] = [ensembleScheduling, sequenceBatching, dynamicBatching];

const DEFAULT_SCHEDULING: Scheduling = { create: (model, limiter) => new InstancePool(model, limiter) };

/** How a model is scheduled. */
export function schedulingOf(model: Model, instances: number): Scheduling {
  return SCHEDULERS.flatMap((kind) => kind(model, instances) ?? [])[0] ?? DEFAULT_SCHEDULING;
}
