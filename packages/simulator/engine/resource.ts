import type { Timer } from "./timer.ts";

/** Something that work must share. */
export interface Resource {
  /** Whether new work would find other work there. */
  readonly isBusy: boolean;
  /** The work done so far, in milliseconds of one unit of capacity. */
  readonly busyMs: number;
  /** Fires `done` once work that would take `ms` alone has been served. */
  use(done: Timer, ms: number): void;
}
