import type { GpuSharing } from "@tritonsim/core";
import { type Engine, type Meter, type Resource, SharedPool, TurnQueue } from "../engine/mod.ts";
import { SharedStream } from "./stream.ts";

/** One card: compute that all executions on it share, and a copy engine each way that carries one copy at a time. */
export class Gpu implements Meter {
  readonly compute: Resource;
  readonly upload: Resource;
  readonly download: Resource;
  /** Where all its work is on one stream, the three above are this. */
  readonly stream: SharedStream | undefined;
  /** Where each execution has a stream, its compute is this: kernels that leave room let others run beside them. */
  readonly streams: SharedPool | undefined;

  constructor(
    engine: Engine,
    sharing: GpuSharing,
    private readonly switchCost: number,
  ) {
    this.stream = sharing === "one-stream" ? new SharedStream(engine) : undefined;
    this.streams = sharing === "interleaved" ? new SharedPool(engine, 1) : undefined;
    this.compute =
      this.stream ?? this.streams ?? (sharing === "turns" ? new TurnQueue(engine) : new SharedPool(engine, 1));
    this.upload = this.stream ?? new TurnQueue(engine);
    this.download = this.stream ?? new TurnQueue(engine);
  }

  get busyMs(): number {
    return this.compute.busyMs;
  }

  /** The device time that kernels need if they start now, where they would take `ms` alone. */
  kernelsMs(ms: number): number {
    return this.switchCost > 0 && this.compute.isBusy ? ms * (1 + this.switchCost) : ms;
  }
}
