import type { Engine, Semaphore } from "../engine/mod.ts";
import type { Server } from "../server/mod.ts";
import type { ThreadsSpec } from "./spec.ts";

/** What all the clients of a simulation share. */
export class Workload {
  /** Requests so far, with the frames that were dropped. */
  sent = 0;
  inFlight = 0;
  sequences = 0;
  /** The engine is paused when `sent` reaches this. */
  pauseAt = Number.POSITIVE_INFINITY;
  readonly threads = new Map<ThreadsSpec, Semaphore>();

  constructor(
    readonly engine: Engine,
    readonly server: Server,
    /** The host's cores that a client's own work keeps busy. */
    readonly ownCores: number,
  ) {}

  /** Counts a request, and gives its number. */
  count(): number {
    if (this.sent + 1 >= this.pauseAt) this.engine.pause();
    return this.sent++;
  }
}
