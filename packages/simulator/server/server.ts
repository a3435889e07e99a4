import type { Deployment } from "../deployment/mod.ts";
import { DynamicBatcher } from "./dynamic_batcher.ts";
import { Endpoint } from "./endpoint.ts";
import { Ensemble } from "./ensemble.ts";
import { InstancePool } from "./instance_pool.ts";
import { RateLimiter } from "./rate_limiter.ts";
import type { Scheduler } from "./request.ts";
import { SequenceBatcher } from "./sequence_batcher.ts";
import { DirectStrategy, OldestStrategy } from "./sequence_strategies.ts";
import type { World } from "./world.ts";

/** A simulated Triton with its models loaded. */
export class Server {
  /** In the order of the deployment's models. */
  readonly endpoints: Endpoint[] = [];
  readonly limiter: RateLimiter | undefined;

  constructor(
    private readonly world: World,
    { models, limiterPools }: Deployment,
  ) {
    this.limiter = limiterPools && new RateLimiter(world.engine, limiterPools);
    for (const spec of models)
      this.endpoints.push(new Endpoint(world, spec, (endpoint) => this.schedulerFor(endpoint)));
  }

  private schedulerFor(endpoint: Endpoint): Scheduler {
    const { world, endpoints } = this;
    const { name, steps, batcher, sequences, checksShapes } = endpoint.spec;
    if (steps.length > 0) return new Ensemble(world, endpoint, endpoints);
    const streams = { times: world.stream(`times ${name}`), calls: world.stream(`calls ${name}`) };
    const pool = new InstancePool({ world, endpoint, endpoints, ...streams }, this.limiter);
    if (!sequences) return batcher ? new DynamicBatcher(world, batcher, checksShapes, pool) : pool;
    const strategies = pool.threads.map((thread) =>
      batcher
        ? new OldestStrategy(new DynamicBatcher(world, batcher, checksShapes, pool, thread))
        : new DirectStrategy(world, sequences, checksShapes, pool, thread),
    );
    return new SequenceBatcher(world, sequences, strategies);
  }
}
