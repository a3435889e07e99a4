import type { Timer } from "./timer.ts";

/** Anything whose busy time adds up. */
export interface Meter {
  /** The work done so far, in milliseconds of one unit of capacity. */
  readonly busyMs: number;
}

/** Something that work must share. */
export interface Resource extends Meter {
  /** Whether new work would find other work there. */
  readonly isBusy: boolean;
  /** Fires `done` once work that would take `ms` alone has been served. */
  use(done: Timer, ms: number): void;
}
