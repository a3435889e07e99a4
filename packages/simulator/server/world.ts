import { lognormalSigma, Random } from "@tritonsim/core";
import type { Deployment } from "../deployment/mod.ts";
import type { Resource } from "../engine/mod.ts";
import { Cores, Engine, SharedPool, TurnQueue } from "../engine/mod.ts";
import type { Observer } from "./observer.ts";
import type { Request } from "./request.ts";
import { Spares } from "./spares.ts";

/** Times this close count as equal. A real timer fires a little late, never early. */
export const INSTANT_MS = 1e-4;

/** What everything in one simulation shares: the clock, the host's hardware and chance. */
export class World {
  readonly engine = new Engine();
  readonly spares = new Spares();
  readonly cores: Cores;
  readonly gpus: Resource[];
  readonly overheads: Deployment["overheads"];
  readonly gpuSwitchCost: number;
  executions = 0;
  private readonly jitter: Random;
  private readonly jitterSigma: number;

  constructor(
    { host, overheads }: Deployment,
    private readonly seed: number,
    readonly observer: Observer | undefined,
  ) {
    const { engine } = this;
    this.cores = new Cores(engine, host.cores);
    this.gpus = Array.from({ length: host.gpus }, () =>
      host.gpuSharing === "interleaved" ? new SharedPool(engine, 1) : new TurnQueue(engine),
    );
    this.overheads = overheads;
    this.gpuSwitchCost = host.gpuSwitchCost ?? 0;
    this.jitter = this.stream("overheads");
    this.jitterSigma = lognormalSigma(overheads.spread);
  }

  /** The random stream of that name. */
  stream(name: string): Random {
    return new Random(this.seed, name);
  }

  /** Draws an overhead from its mean. */
  overheadMs(meanMs: number): number {
    return meanMs === 0 ? 0 : meanMs * this.jitter.lognormal(this.jitterSigma);
  }

  /** Answers a request without an execution. It takes an event, so that no scheduler is entered twice at once. */
  settle(request: Request, ok: boolean, delayMs = 0): void {
    request.isSettled = true;
    request.ok = ok;
    this.engine.after(request.timer, delayMs);
  }
}
