/** How payloads reach instances, after core's `rate_limiter.cc` and `instance_queue.cc`. */
import { Fifo } from "../../engine/mod.ts";
import type { PlacedInstance } from "../backends/mod.ts";
import { INSTANT_MS, type ServerContext } from "../context.ts";
import type { LoadedModel } from "../endpoint.ts";
import type { Payload } from "../payload.ts";
import type { Request, Scheduler } from "../request.ts";
import type { ModelSpec } from "../spec.ts";
import { BackendThread, type PayloadSource } from "./backend_thread.ts";
import type { BatcherSpec } from "./batcher_spec.ts";
import { LimitedModel, type RateLimiter } from "./rate_limiter.ts";

/** The instances that each backend thread serves. */
export function threadGroups(spec: ModelSpec): [PlacedInstance, ...PlacedInstance[]][] {
  const groups = new Map<number, [PlacedInstance, ...PlacedInstance[]]>();
  for (const [index, instance] of spec.instances.entries()) {
    const key = spec.backend.isDeviceBlocking && instance.gpu >= 0 ? -1 - instance.gpu : index;
    const group = groups.get(key);
    if (group) group.push({ instance, index });
    else groups.set(key, [{ instance, index }]);
  }
  return [...groups.values()];
}

/** A model's backend threads and the payloads that wait for them. On its own, it is Triton's default scheduler. */
export class InstancePool implements Scheduler, PayloadSource {
  readonly threads: BackendThread[] = [];
  private readonly context: ServerContext;
  private readonly spec: ModelSpec;
  private readonly shared = new Fifo<Payload>();
  /** Longest idle first. Unused where every payload is addressed to an instance. */
  private readonly idle = new Fifo<BackendThread>();
  private readonly isAddressed: boolean;
  private readonly limited: LimitedModel | undefined;
  private readonly mergeDelayMs: number;
  private readonly checksShapes: boolean;
  /** Threads that want a payload, less the payloads that are on their way to them. */
  private consumers = 0;

  /** `batcher` is the one that builds its payloads, if any does. */
  constructor(model: LoadedModel, limiter: RateLimiter | undefined, batcher?: BatcherSpec) {
    const { context, endpoint, endpoints } = model;
    const { spec } = endpoint;
    const running = {
      context,
      endpoint,
      endpoints,
      times: context.stream(`times ${spec.name}`),
      calls: context.stream(`calls ${spec.name}`),
    };
    this.context = context;
    this.spec = spec;
    for (const group of threadGroups(spec)) {
      const thread = new BackendThread(
        this,
        this.threads.length,
        group.map(({ instance }) => instance),
        (returned) => spec.backend.createExecutor(running, group, returned),
      );
      this.threads.push(thread);
      this.idle.push(thread);
    }
    this.consumers = this.threads.length;
    this.isAddressed = limiter !== undefined || spec.scheduling.keepsSequences === true;
    this.limited =
      limiter && new LimitedModel(limiter, this.threads, (thread, payload) => this.deliver(thread, payload));
    this.mergeDelayMs = spec.maxBatch > 1 && limiter === undefined ? (batcher?.delayMs ?? 0) : 0;
    this.checksShapes = batcher?.checksShapes ?? false;
  }

  /** The default scheduler: each request is a payload of its own. */
  enqueue(request: Request): void {
    const payload = this.context.spares.payload(undefined);
    payload.add(request);
    // Nothing can join this payload, so an instance that wakes in no time needs no event.
    const thread = this.isAddressed || this.context.overheads.dispatchMs > 0 ? undefined : this.idle.shift();
    if (thread === undefined) this.offer(payload, undefined);
    else {
      this.consumers--;
      this.run(thread, payload);
    }
  }

  /** Whether a batcher may build or grow a payload now. */
  hasSlot(prefetches: boolean): boolean {
    return prefetches ? this.shared.length < 2 * this.spec.instances.length : this.consumers > 0;
  }

  /** Hands over a payload for any instance, or for one. It can still grow until it is taken. */
  offer(payload: Payload, thread: BackendThread | undefined): void {
    this.consumers--;
    if (this.limited !== undefined) this.limited.defer(payload, thread);
    else if (thread !== undefined) this.deliver(thread, payload);
    else {
      this.shared.push(payload);
      const idle = this.idle.shift();
      if (idle !== undefined) this.wake(idle);
    }
  }

  woke(thread: BackendThread): void {
    const queue = this.isAddressed ? thread.own : this.shared;
    const payload = queue.shift();
    if (payload === undefined) {
      if (!this.isAddressed) this.idle.push(thread);
      return;
    }
    const { maker } = payload;
    maker?.frozen(payload);
    if (this.mergeDelayMs > 0 && !payload.isSealed) this.merge(payload, queue);
    this.run(thread, payload);
    maker?.taken();
  }

  /** The thread takes its next payload before the batcher, which it has just signalled, gets to run. */
  freed(thread: BackendThread): void {
    const { maker } = thread;
    this.limited?.release(thread);
    thread.isRunning = false;
    this.consumers++;
    this.woke(thread);
    maker?.executed();
  }

  private deliver(thread: BackendThread, payload: Payload): void {
    thread.own.push(payload);
    if (!thread.isRunning && !thread.waking.isSet) this.wake(thread);
  }

  private wake(thread: BackendThread): void {
    this.context.engine.after(thread.waking, this.context.overheadMs(this.context.overheads.dispatchMs));
  }

  private run(thread: BackendThread, payload: Payload): void {
    thread.isRunning = true;
    thread.maker = payload.maker;
    thread.executor.execute(payload);
  }

  /** Takes along the payloads behind this one that have waited out the delay. One that does not fit is left frozen. */
  private merge(payload: Payload, queue: Fifo<Payload>): void {
    const { spec, context } = this;
    for (let next = queue.at(0); next !== undefined && !next.isSealed; next = queue.at(0)) {
      if (context.engine.now - next.oldestAt < this.mergeDelayMs - INSTANT_MS) return;
      next.maker?.frozen(next);
      if (payload.size + next.size > spec.maxBatch) return;
      if (this.checksShapes && payload.first?.options.shape !== next.first?.options.shape) return;
      payload.absorb(next);
      queue.shift();
      context.spares.keepPayload(next);
      this.consumers++;
    }
  }
}
