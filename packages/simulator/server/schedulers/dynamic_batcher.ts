/**
 * Triton's dynamic batcher, after core's `dynamic_batch_scheduler.cc`.
 *
 * Unlike the textbook one, it does not form a batch when an instance becomes free. Its thread builds payloads ahead of
 * time, the newest of which keeps growing while it waits, and most arrivals do not wake that thread at all.
 */
import { Timer, ZERO } from "../../engine/mod.ts";
import { INSTANT_MS, type ServerContext } from "../context.ts";
import type { Payload, PayloadMaker } from "../payload.ts";
import type { Request, Scheduler } from "../request.ts";
import type { BackendThread } from "./backend_thread.ts";
import { type BatcherSpec, batcherSpec, largestBatch } from "./batcher_spec.ts";
import { InstancePool } from "./instance_pool.ts";
import { PriorityQueue } from "./priority_queue.ts";
import type { SchedulerKind } from "./scheduling.ts";

/** How often the thread looks up unprompted while the queue is empty or no slot is free. */
const POLL_MS = 500;

/** What the thread is waiting for. With `SHAPE`, the queue's head cannot join the open payload until that is taken. */
const REQUESTS = 0;
const SLOT = 1;
const DELAY = 2;
const SHAPE = 3;

/** What a walk from the front of the queue found. */
class Scan {
  /** The requests that fit, and the items that the current payload would hold with them. */
  count = 0;
  items = 0;
  /** The most of them that make a preferred size, or 0. */
  bestCount = 0;
  oldestAt = Number.NaN;
  deadline = Number.NaN;
  /** Why the walk ended before the queue did. */
  isFull = false;
  metOtherShape = false;

  reset(items: number, now: number): void {
    this.count = 0;
    this.items = items;
    this.bestCount = 0;
    this.oldestAt = now;
    this.deadline = Number.POSITIVE_INFINITY;
    this.isFull = false;
    this.metOtherShape = false;
  }

  add(request: Request): void {
    this.count++;
    this.items += request.size;
    this.oldestAt = Math.min(this.oldestAt, request.batchedAt);
    this.deadline = Math.min(this.deadline, request.deadline);
  }
}

/** One model's batcher thread and its queue. */
export class DynamicBatcher implements Scheduler, PayloadMaker {
  private readonly queue: PriorityQueue;
  private readonly timer = new Timer(() => this.timedOut());
  private readonly maxPreferred: number;
  private readonly preferred: Set<number>;
  /** It has no delay, priority or queue policy, so a request that finds a slot never waits in the queue. */
  private readonly isEager: boolean;
  private awaits = REQUESTS;
  private asleepSince = ZERO;
  /** The payload that can still grow, once it has a request. */
  private current: Payload | undefined = undefined;
  /** The current payload is full (Triton's `payload_saturated_`), or an instance has frozen it. */
  private isClosed = false;
  /** Items in the queue as Triton counts them: it never subtracts those that it refuses on arrival or in a sweep. */
  private queuedItems = 0;
  /** The queued items at which an arrival wakes the thread. */
  private neededItems = 0;
  private readonly found = new Scan();
  /** The requests at the front of the queue that are to join the current payload. */
  private chosen = 0;

  /** With a `thread`, it builds payloads for that instance alone. */
  constructor(
    private readonly context: ServerContext,
    private readonly spec: BatcherSpec,
    private readonly pool: InstancePool,
    private readonly thread?: BackendThread,
  ) {
    this.queue = new PriorityQueue(spec);
    this.maxPreferred = spec.preferred.at(-1) ?? 0;
    this.preferred = new Set(spec.preferred);
    this.isEager = spec.prefetches && spec.delayMs === 0;
  }

  enqueue(request: Request): void {
    request.batchedAt = this.context.engine.now;
    if (this.isEager && this.queue.length === 0 && this.hasSlot() && this.joinAtOnce(request)) return;
    this.queuedItems += request.size;
    if (!this.queue.push(request, request.batchedAt)) this.context.settle(request, false);
    else if (this.hasSlot() && (this.spec.checksShapes || this.isClosed || this.queuedItems >= this.neededItems))
      this.run();
    else this.poll();
  }

  frozen(payload: Payload): void {
    if (payload === this.current) this.isClosed = true;
  }

  taken(): void {
    if (this.isEager && this.queue.length === 0) return;
    if (this.awaits !== SLOT || this.hasSlot()) this.run();
  }

  executed(): void {
    this.taken();
  }

  private hasSlot(): boolean {
    return this.pool.hasSlot(this.spec.prefetches);
  }

  /** The commonest case of {@link run}, without the queue: a lone request that fits. Says whether it did. */
  private joinAtOnce(request: Request): boolean {
    const held = this.isClosed ? undefined : this.current;
    if (held !== undefined) {
      if (held.size + request.size > this.maxPreferred) return false;
      if (this.spec.checksShapes && request.options.shape !== held.first?.options.shape) return false;
    }
    const payload = held ?? this.context.spares.payload(this);
    payload.add(request);
    this.current = payload;
    this.isClosed = payload.size >= this.maxPreferred || this.isPreferred(payload.size);
    if (held === undefined) this.pool.offer(payload, this.thread);
    return true;
  }

  /** Sets the timer for the thread's next poll, but only if that poll could do something. */
  private poll(): void {
    if (this.isEager || this.timer.isSet || !(this.awaits === SLOT ? this.queue.mayTimeOut : this.awaits === REQUESTS))
      return;
    const { engine } = this.context;
    engine.after(this.timer, POLL_MS - ((engine.now - this.asleepSince + INSTANT_MS) % POLL_MS) + INSTANT_MS);
  }

  private timedOut(): void {
    if (this.awaits !== SLOT) this.run();
    else {
      this.queue.sweep(this.context.engine.now);
      this.refuseRejected();
      this.poll();
    }
  }

  /** The thread's loop, from a wake-up until it next sleeps. */
  private run(): void {
    const { engine } = this.context;
    const { queue } = this;
    engine.cancel(this.timer);
    this.asleepSince = engine.now;
    for (;;) {
      // Requests that a scan rejected are refused only after the wait that follows it.
      this.refuseRejected();
      if (this.isClosed) {
        this.current = undefined;
        this.isClosed = false;
        this.neededItems = 0;
      }
      if (queue.length === 0) {
        this.awaits = REQUESTS;
        return;
      }
      if (!this.hasSlot()) {
        this.awaits = SLOT;
        this.poll();
        return;
      }
      this.scan();
      this.queuedItems -= queue.rejectedItems;
      const waitMs = this.decide();
      if (waitMs > 0) {
        this.awaits = DELAY;
        engine.after(this.timer, waitMs);
        return;
      }
      this.moveChosen();
      if (this.chosen === 0 && queue.length > 0 && !this.isClosed) {
        this.refuseRejected();
        this.awaits = SHAPE;
        return;
      }
    }
  }

  /** The first half of `GetDynamicBatch`: how many requests from the front could join the current payload. */
  private scan(): void {
    const { queue, current, found } = this;
    const { now } = this.context.engine;
    let reference = current?.first;
    found.reset(current === undefined ? 0 : current.size, now);
    queue.rewind();
    for (let request = queue.next(now); request !== undefined; request = queue.next(now)) {
      if (reference === undefined) reference = request;
      else {
        // With nothing scanned yet this leaves `bestCount` at 0, so a full payload takes one request more.
        if (found.items + request.size > this.maxPreferred && found.bestCount === 0) {
          found.bestCount = found.count;
          this.isClosed = true;
        }
        found.isFull = found.items + request.size > this.spec.maxBatch;
        found.metOtherShape =
          !found.isFull && this.spec.checksShapes && request.options.shape !== reference.options.shape;
        if (found.isFull || found.metOtherShape) return;
      }
      found.add(request);
      if (this.isPreferred(found.items)) found.bestCount = found.count;
    }
  }

  /** The second half: chooses the requests that join it now, or says how long to wait for more. */
  private decide(): number {
    const { found } = this;
    const { delayMs } = this.spec;
    const { now } = this.context.engine;
    const isLate = delayMs > 0 && now - found.oldestAt >= delayMs - INSTANT_MS;
    if (found.bestCount > 0 && !isLate) {
      this.chosen = found.bestCount;
      this.isClosed ||= delayMs === 0;
      return 0;
    }
    this.chosen = found.count;
    if (found.count === 0) return 0;
    if (found.isFull || found.metOtherShape || found.items >= this.maxPreferred) this.isClosed = true;
    else if (!isLate && delayMs > 0) {
      const held = this.current === undefined ? 0 : this.current.size;
      this.neededItems = this.preferredAbove(found.items) - held;
      // A waiting payload that is not of a preferred size is topped up at once.
      if (held === 0 || this.isPreferred(held)) return Math.min(found.oldestAt + delayMs, found.deadline) - now;
    }
    return 0;
  }

  private isPreferred(size: number): boolean {
    return size === this.maxPreferred || (this.preferred.size > 1 && this.preferred.has(size));
  }

  private preferredAbove(size: number): number {
    for (const preferred of this.spec.preferred) if (preferred > size) return preferred;
    return 0;
  }

  private moveChosen(): void {
    const isNew = this.current === undefined;
    if (isNew && this.chosen === 0) return;
    const payload = this.current ?? this.context.spares.payload(this);
    this.current = payload;
    payload.isSealed ||= this.found.metOtherShape;
    for (let left = this.chosen; left > 0; left--) {
      const request = this.queue.shift();
      if (request === undefined) break;
      payload.add(request);
      this.queuedItems -= request.size;
    }
    if (isNew) this.pool.offer(payload, this.thread);
  }

  private refuseRejected(): void {
    const { rejected } = this.queue;
    for (let request = rejected.shift(); request !== undefined; request = rejected.shift())
      this.context.settle(request, false);
  }
}

export const dynamicBatching: SchedulerKind = ({ config }) => {
  const spec = config.dynamic_batching && batcherSpec(config);
  if (!spec) return undefined;
  const policies = [spec.defaultPolicy, ...spec.policies.values()];
  return {
    create: (model, limiter) => new DynamicBatcher(model.context, spec, new InstancePool(model, limiter, spec)),
    largestBatch: (size) => largestBatch(spec, size),
    delayMs: spec.delayMs,
    mayRefuse: policies.some(({ maxRequests, timeoutMs, rejects }) => maxRequests > 0 || (rejects && timeoutMs > 0)),
    heedsPriority: spec.levels > 0,
    heedsTimeout: policies.some(({ allowsOverride, timeoutMs }) => allowsOverride && timeoutMs > 0),
  };
};
