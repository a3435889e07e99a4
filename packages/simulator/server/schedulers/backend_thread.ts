import { Fifo, Timer } from "../../engine/mod.ts";
import type { Executor } from "../backends/mod.ts";
import type { Payload, PayloadMaker } from "../payload.ts";
import type { InstanceSpec } from "../spec.ts";

/** Where a backend thread gets its payloads. */
export interface PayloadSource {
  woke(thread: BackendThread): void;
  freed(thread: BackendThread): void;
}

/** A thread that takes one payload at a time and calls the backend with it. */
export class BackendThread {
  /** Payloads addressed to this thread's instances. */
  readonly own = new Fifo<Payload>();
  readonly waking: Timer;
  readonly executor: Executor;
  isRunning = false;
  /** Who built the payload that it is running. */
  maker: PayloadMaker | undefined = undefined;

  constructor(
    source: PayloadSource,
    /** Its place among its model's threads. */
    readonly index: number,
    readonly instances: readonly InstanceSpec[],
    makeExecutor: (returned: () => void) => Executor,
  ) {
    this.waking = new Timer(() => source.woke(this));
    this.executor = makeExecutor(() => source.freed(this));
  }
}
