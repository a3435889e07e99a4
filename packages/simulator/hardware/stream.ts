import { type Engine, type Meter, type Timer, ZERO } from "../engine/mod.ts";

/**
 * A CUDA stream that several threads feed. It runs work in the order of its launch, and an execution launches its
 * kernels one by one, so those of two executions mingle. Kernels are small, so their backlog is kept as a fluid.
 */
export class SharedStream implements Meter {
  private backlogMs = ZERO;
  /** The device time that is being launched in each millisecond. */
  private inflow = ZERO;
  private launching = 0;
  private servedMs = ZERO;
  private updatedAt = ZERO;

  constructor(private readonly engine: Engine) {}

  get isBusy(): boolean {
    this.catchUp();
    return this.backlogMs > 0 || this.launching > 0;
  }

  get busyMs(): number {
    this.catchUp();
    return this.servedMs;
  }

  /** Starts to feed it `rate` milliseconds of device time in each millisecond. */
  beginLaunch(rate: number): void {
    this.catchUp();
    this.launching++;
    this.inflow += rate;
  }

  endLaunch(rate: number): void {
    this.catchUp();
    this.inflow = --this.launching === 0 ? 0 : this.inflow - rate;
  }

  /** Adds work, and fires `done` when all that has been launched so far has run. */
  use(done: Timer, ms: number): void {
    this.catchUp();
    this.backlogMs = Math.max(0, this.backlogMs + ms);
    this.engine.after(done, this.backlogMs);
  }

  private catchUp(): void {
    const elapsedMs = this.engine.now - this.updatedAt;
    const offeredMs = this.backlogMs + this.inflow * elapsedMs;
    const servedMs = Math.min(offeredMs, elapsedMs);
    this.backlogMs = offeredMs - servedMs;
    this.servedMs += servedMs;
    this.updatedAt = this.engine.now;
  }
}
