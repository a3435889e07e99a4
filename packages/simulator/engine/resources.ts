import type { Engine } from "./engine.ts";
import { Fifo } from "./fifo.ts";
import { Timer, TimerHeap } from "./timer_heap.ts";

/** Something that work must share. */
export interface Resource {
  /** Whether new work would find other work there. */
  readonly isBusy: boolean;
  /** The work done so far, in milliseconds of one unit of capacity. */
  readonly busyMs: number;
  /** Fires `done` once work that would take `ms` alone has been served. */
  use(done: Timer, ms: number): void;
}

/** Serves work one piece at a time, in order of arrival. */
export class TurnQueue implements Resource {
  private freeAt = 0;
  private acceptedMs = 0;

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

/**
 * Processor sharing: when work asks for more than the capacity, all of it slows by one factor. Finishing times are kept
 * in virtual time, which runs at that factor, so an arrival or a departure moves only one timer.
 */
export class SharedPool implements Resource {
  private readonly jobs = new TimerHeap();
  private readonly next = new Timer(() => this.finish());
  private demand = 0;
  private count = 0;
  /** Work that ends mostly starts more, so the timer is set only once that has happened. */
  private isFinishing = false;
  private order = 0;
  private virtualNow = 0;
  private updatedAt = 0;
  private servedMs = 0;

  constructor(
    private readonly engine: Engine,
    readonly capacity: number,
  ) {}

  get isBusy(): boolean {
    return this.demand > 0;
  }

  get busyMs(): number {
    return this.servedMs + Math.min(this.demand, this.capacity) * (this.engine.now - this.updatedAt);
  }

  /** `width` is the capacity that the work takes when it runs at full speed. */
  use(done: Timer, ms: number, width = 1): void {
    this.catchUp();
    done.at = this.virtualNow + ms;
    done.order = this.order++;
    done.width = width;
    this.jobs.add(done);
    this.demand += width;
    this.count++;
    if (this.isFinishing) return;
    // With capacity to spare, work that ends later than the first changes nothing for it.
    if (this.demand > this.capacity || done.slot === 0) this.setNext();
  }

  private get speed(): number {
    return this.demand > this.capacity ? this.capacity / this.demand : 1;
  }

  private catchUp(): void {
    if (this.updatedAt === this.engine.now) return;
    this.servedMs = this.busyMs;
    this.virtualNow += this.speed * (this.engine.now - this.updatedAt);
    this.updatedAt = this.engine.now;
  }

  private setNext(): void {
    const first = this.jobs.peek();
    this.engine.cancel(this.next);
    if (first !== undefined) this.engine.after(this.next, Math.max(0, first.at - this.virtualNow) / this.speed);
  }

  private finish(): void {
    const job = this.jobs.take();
    if (job === undefined) return;
    this.catchUp();
    this.demand = --this.count === 0 ? 0 : this.demand - job.width;
    this.isFinishing = true;
    job.action();
    this.isFinishing = false;
    this.setNext();
  }
}

/** Adds up, over time, how many of something are in use. */
export class Usage {
  level = 0;
  private areaMs = 0;
  private changedAt = 0;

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

/** A number of permits that are held for as long as their holders like, and granted in order of arrival. */
export class Semaphore {
  readonly usage: Usage;
  private readonly waiting = new Fifo<Timer>();

  constructor(
    private readonly engine: Engine,
    private readonly permits: number,
  ) {
    this.usage = new Usage(engine);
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
