import type { Random } from "@tritonsim/core";
import type { ModelSpec } from "../deployment/mod.ts";
import { Usage } from "../engine/mod.ts";
import { Counters } from "./counters.ts";
import type { Request, Scheduler, Target } from "./request.ts";
import type { World } from "./world.ts";

/** A model as its callers see it: the response cache, then its scheduler, and the statistics of both. */
export class Endpoint implements Target {
  counters = new Counters();
  /** Instances that are at work. */
  readonly busy: Usage;
  private readonly scheduler: Scheduler;
  private readonly cache: Random | undefined;
  private readonly maxSize: number;

  constructor(
    private readonly world: World,
    readonly spec: ModelSpec,
    makeScheduler: (endpoint: Endpoint) => Scheduler,
  ) {
    this.busy = new Usage(world.engine);
    this.cache = spec.hitRate > 0 ? world.stream(`cache ${spec.name}`) : undefined;
    this.maxSize = spec.sequences ? 1 : spec.maxBatch;
    this.scheduler = makeScheduler(this);
  }

  /** Triton never splits a request: it refuses one that is too large. */
  enqueue(request: Request): void {
    request.enteredAt = this.world.engine.now;
    if (request.size > this.maxSize) this.world.settle(request, false);
    else if (this.cache !== undefined && this.cache.uniform() < this.spec.hitRate) {
      this.counters.cacheHits++;
      this.world.settle(request, true, this.spec.hitMs);
    } else this.scheduler.enqueue(request);
  }

  answer(request: Request): void {
    const { counters, world } = this;
    if (request.ok) {
      counters.requests++;
      counters.serverMs += world.engine.now - request.enteredAt;
    } else counters.failures++;
    request.caller.answered(request);
    world.spares.keepRequest(request);
  }

  /** The size of a request of so many rows. A model without a batch dimension counts any request as one item. */
  sizeOf(rows: number): number {
    return this.spec.maxRows === Number.POSITIVE_INFINITY ? 1 : rows;
  }
}

/** The endpoint of a model that was compiled before its caller. */
export function endpointOf(endpoints: readonly Endpoint[], spec: ModelSpec): Endpoint {
  const endpoint = endpoints[spec.index];
  if (endpoint === undefined) throw new RangeError(`Cannot call "${spec.name}" before it is loaded`);
  return endpoint;
}
