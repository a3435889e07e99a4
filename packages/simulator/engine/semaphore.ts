import type { Engine } from "./engine.ts";
import { Fifo } from "./fifo.ts";
import { Occupancy } from "./occupancy.ts";
import type { Timer } from "./timer.ts";

/** A number of permits that are held for as long as their holders like, and granted in order of arrival. */
export class Semaphore {
  readonly usage: Occupancy;
  private readonly waiting = new Fifo<Timer>();

  constructor(
    private readonly engine: Engine,
    private readonly permits: number,
  ) {
    this.usage = new Occupancy(engine);
  }

  /** Fires `granted` with a permit: at once if there is one. */
  acquire(granted: Timer): void {
    if (this.usage.level < this.permits) {
      this.usage.change(1);
      granted.action();
    } else this.waiting.push(granted);
  }

  release(): void {
    const next = this.waiting.shift();
    if (next === undefined) this.usage.change(-1);
    else this.engine.after(next, 0);
  }
}
