import type { Random } from "@tritonsim/core";
import { Occupancy } from "../engine/mod.ts";
import type { ServerContext } from "./context.ts";
import { Counters } from "./counters.ts";
import type { Request, Scheduler, Target } from "./request.ts";
import type { ModelSpec } from "./spec.ts";

/** A model as its callers see it: the response cache, then its scheduler, and the statistics of both. */
export class Endpoint implements Target {
  counters = new Counters();
  /** Instances that are at work. */
  readonly busy: Occupancy;
  private readonly scheduler: Scheduler;
  private readonly cache: Random | undefined;
  private readonly maxSize: number;

  constructor(
    private readonly context: ServerContext,
    readonly spec: ModelSpec,
    makeScheduler: (endpoint: Endpoint) => Scheduler,
  ) {
    this.busy = new Occupancy(context.engine);
    this.cache = spec.hitRate > 0 ? context.stream(`cache ${spec.name}`) : undefined;
    this.maxSize = spec.scheduling.keepsSequences ? 1 : spec.maxBatch;
    this.scheduler = makeScheduler(this);
  }

  /** Triton never splits a request: it refuses one that is too large. */
  enqueue(request: Request): void {
    request.enteredAt = this.context.engine.now;
    if (request.size > this.maxSize) this.context.settle(request, false);
    else if (this.cache === undefined || !this.answersFromCache(request, this.cache)) this.scheduler.enqueue(request);
  }

  answer(request: Request): void {
    const { counters, context } = this;
    if (request.ok) {
      counters.requests++;
      counters.serverMs += context.engine.now - request.enteredAt;
    } else counters.failures++;
    request.caller.answered(request);
    context.spares.keepRequest(request);
  }

  /** The size of a request of so many rows. A model without a batch dimension counts any request as one item. */
  sizeOf(rows: number): number {
    return this.spec.maxRows === Number.POSITIVE_INFINITY ? 1 : rows;
  }

  private answersFromCache(request: Request, cache: Random): boolean {
    if (cache.uniform() >= this.spec.hitRate) return false;
    this.counters.cacheHits++;
    this.context.settle(request, true, this.spec.hitMs);
    return true;
  }
}

/** A model in its server, as its scheduler and its backend see it. */
export interface LoadedModel {
  context: ServerContext;
  endpoint: Endpoint;
  /** Every model that this one may call. */
  endpoints: readonly Endpoint[];
}

/** The endpoint of a model that was compiled before its caller. */
export function endpointOf(endpoints: readonly Endpoint[], spec: ModelSpec): Endpoint {
  const endpoint = endpoints[spec.index];
  if (endpoint === undefined) throw new RangeError(`Cannot call "${spec.name}" before it is loaded`);
  return endpoint;
}
