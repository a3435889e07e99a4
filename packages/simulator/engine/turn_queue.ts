import type { Engine } from "./engine.ts";
import type { Resource } from "./resource.ts";
import type { Timer } from "./timer.ts";
import { ZERO } from "./zero.ts";

/** Serves work one piece at a time, in order of arrival. */
export class TurnQueue implements Resource {
  private freeAt = ZERO;
  private acceptedMs = ZERO;

  constructor(private readonly engine: Engine) {}

  get isBusy(): boolean {
    return this.freeAt > this.engine.now;
  }

  get busyMs(): number {
    return this.acceptedMs - Math.max(0, this.freeAt - this.engine.now);
  }

  use(done: Timer, ms: number): void {
    const { engine } = this;
    this.freeAt = Math.max(this.freeAt, engine.now) + ms;
    this.acceptedMs += ms;
    engine.after(done, this.freeAt - engine.now);
  }
}
