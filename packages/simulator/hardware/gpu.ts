import type { Host } from "@tritonsim/core";
import { type Engine, type Meter, type Resource, SharedPool, type Timer, TurnQueue } from "../engine/mod.ts";

/** One card, whose compute all executions on it share. */
export class Gpu implements Meter {
  private readonly compute: Resource;
  private readonly switchCost: number;

  constructor(engine: Engine, { gpuSharing, gpuSwitchCost = 0 }: Host) {
    this.compute = gpuSharing === "interleaved" ? new SharedPool(engine, 1) : new TurnQueue(engine);
    this.switchCost = gpuSwitchCost;
  }

  get busyMs(): number {
    return this.compute.busyMs;
  }

  /** Fires `done` once kernels that would take `ms` alone have run. */
  run(done: Timer, ms: number): void {
    this.compute.use(done, this.compute.isBusy ? ms * (1 + this.switchCost) : ms);
  }
}
