/** The two ways in which an instance batches its sequence slots, after core's `sequence_batch_scheduler.cc`. */
import type { SequenceSpec } from "../deployment/mod.ts";
import { Timer } from "../engine/mod.ts";
import type { BackendThread } from "./backend_thread.ts";
import type { InstancePool } from "./instance_pool.ts";
import type { PayloadMaker } from "./payload.ts";
import type { Request, Scheduler } from "./request.ts";
import type { Slot, SlotStrategy } from "./sequence_batcher.ts";
import { INSTANT_MS, type World } from "./world.ts";

/** Oldest first: the instance has a dynamic batcher of its own, in which a sequence has one request at a time. */
export class OldestStrategy implements SlotStrategy {
  constructor(private readonly batcher: Scheduler) {}

  ready(slot: Slot): void {
    if (slot.isInFlight) return;
    slot.reap();
    const request = slot.take();
    if (request === undefined) return;
    slot.isInFlight = true;
    request.holder = slot;
    this.batcher.enqueue(request);
  }
}

/** Direct: a slot is a row. Idle rows below the highest busy one get fillers, which are computed like any other. */
export class DirectStrategy implements SlotStrategy, PayloadMaker {
  /** By row, as far as any has been used. */
  private readonly slots: Slot[] = [];
  private readonly timer = new Timer(() => this.formBatch());
  private isExecuting = false;

  constructor(
    private readonly world: World,
    private readonly spec: SequenceSpec,
    private readonly checksShapes: boolean,
    private readonly pool: InstancePool,
    private readonly thread: BackendThread,
  ) {}

  ready(slot: Slot): void {
    this.slots[slot.row] = slot;
    if (!this.isExecuting) this.wake();
  }

  frozen(): void {}

  taken(): void {}

  executed(): void {
    this.isExecuting = false;
    this.wake();
  }

  private wake(): void {
    this.world.engine.cancel(this.timer);
    this.world.engine.after(this.timer, 0);
  }

  private formBatch(): void {
    const { spec, world } = this;
    let ready = 0;
    let rows = 0;
    let oldestAt = world.engine.now;
    for (const slot of this.slots) {
      slot.reap();
      const request = slot.peek();
      if (request === undefined) continue;
      ready++;
      rows = slot.row + 1;
      oldestAt = Math.min(oldestAt, request.batchedAt);
    }
    if (ready === 0) return;
    const waitMs = ready < spec.minReady ? oldestAt + spec.delayMs - world.engine.now : 0;
    if (waitMs > INSTANT_MS) {
      world.engine.after(this.timer, waitMs);
      return;
    }
    const payload = world.spares.payload(this);
    let reference: Request | undefined;
    for (const slot of this.slots) {
      const request = slot.peek();
      if (request === undefined) continue;
      if (this.checksShapes && reference !== undefined && request.options.shape !== reference.options.shape) continue;
      reference ??= request;
      slot.take();
      payload.add(request);
    }
    payload.size = rows;
    this.isExecuting = true;
    this.pool.offer(payload, this.thread);
  }
}
