import type { InstanceSpec } from "../deployment/mod.ts";
import { Fifo, Timer } from "../engine/mod.ts";
import type { Payload, PayloadMaker } from "./payload.ts";

/** The backend's side of a thread: it runs a payload, and says when its call has returned. */
export interface Executor {
  execute(payload: Payload): void;
}

/** Where a backend thread gets its payloads. */
export interface PayloadSource {
  woke(thread: BackendThread): void;
  freed(thread: BackendThread): void;
}

/** A thread that takes one payload at a time and calls the backend with it. */
export class BackendThread {
  /** Payloads addressed to this thread's instance. */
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
    readonly instance: InstanceSpec,
    makeExecutor: (returned: () => void) => Executor,
  ) {
    this.waking = new Timer(() => source.woke(this));
    this.executor = makeExecutor(() => source.freed(this));
  }
}
