import type { Engine } from "./engine.ts";
import { ZERO } from "./zero.ts";

/** Adds up, over time, how many of something are in use. */
export class Occupancy {
  level = 0;
  private areaMs = ZERO;
  private changedAt = ZERO;

  constructor(private readonly engine: Engine) {}

  get busyMs(): number {
    return this.areaMs + this.level * (this.engine.now - this.changedAt);
  }

  change(by: number): void {
    this.areaMs = this.busyMs;
    this.changedAt = this.engine.now;
    this.level += by;
  }
}
