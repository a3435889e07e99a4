import type { Model } from "@tritonsim/core";
import type { LoadedModel } from "../endpoint.ts";
import type { Scheduler } from "../request.ts";
import type { RateLimiter } from "./rate_limiter.ts";

/** How one model's requests are scheduled: what makes its scheduler, and all that others may know of it. */
export interface Scheduling {
  create(model: LoadedModel, limiter: RateLimiter | undefined): Scheduler;
  /** The most items that it puts in a batch of requests of one size, which is NaN if it varies. Absent if it never does. */
  largestBatch?: (requestSize: number) => number;
  /** The longest that it holds a request back to fill a batch. */
  delayMs?: number;
  /** Whether it takes sequences of single items, each bound to an instance. */
  keepsSequences?: boolean;
  /** Whether it may refuse a request, and so keep its queue bounded above capacity. */
  mayRefuse?: boolean;
  /** Whether it heeds a request's own priority, and its own timeout. */
  heedsPriority?: boolean;
  heedsTimeout?: boolean;
}

/** Gives the scheduling of a model with so many instances, if its config asks for this kind. */
export type SchedulerKind = (model: Model, instances: number) => Scheduling | undefined;
