import { type Engine, type Meter, type Timer, TurnQueue, ZERO } from "../engine/mod.ts";

/** The milliseconds that megabytes have a link to themselves. Without a bandwidth, that is none. */
export function transferMs(mb: number, gbps: number | undefined): number {
  return gbps === undefined ? 0 : mb * (8 / gbps);
}

/** One direction of a link, which carries one message at a time. */
export class Link implements Meter {
  carriedMb = ZERO;
  private readonly queue: TurnQueue;

  constructor(
    engine: Engine,
    readonly gbps: number | undefined,
  ) {
    this.queue = new TurnQueue(engine);
  }

  get busyMs(): number {
    return this.queue.busyMs;
  }

  /** Fires `done` once a message is across: at once, if that takes no time. */
  carry(done: Timer, mb: number): void {
    const ms = transferMs(mb, this.gbps);
    this.carriedMb += mb;
    if (ms > 0) this.queue.use(done, ms);
    else done.action();
  }
}
