import type { Engine } from "../engine/mod.ts";
import { ServerContext, type Streams } from "./context.ts";
import { Endpoint } from "./endpoint.ts";
import { FrontEnd, frontEndThreads } from "./front_end/mod.ts";
import type { Observer } from "./observer.ts";
import { RateLimiter } from "./schedulers/mod.ts";
import type { ServerSpec } from "./spec.ts";

/** A simulated Triton on a host of its own, with its models loaded. Any number of them can share a clock. */
export class Server {
  readonly context: ServerContext;
  /** In the order of the spec's models. */
  readonly endpoints: Endpoint[] = [];
  readonly limiter: RateLimiter | undefined;
  readonly frontEnd: FrontEnd;

  constructor(engine: Engine, spec: ServerSpec, streams: Streams, observer?: Observer) {
    const context = new ServerContext(engine, spec, streams, observer);
    const limiter = spec.limiterPools && new RateLimiter(engine, spec.limiterPools);
    const { endpoints } = this;
    for (const model of spec.models) {
      endpoints.push(
        new Endpoint(context, model, (endpoint) => model.scheduling.create({ context, endpoint, endpoints }, limiter)),
      );
    }
    this.context = context;
    this.limiter = limiter;
    this.frontEnd = new FrontEnd(context, endpoints, frontEndThreads(spec));
  }
}
