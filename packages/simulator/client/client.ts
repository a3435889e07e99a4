import { cumulativeShares, type Random } from "@tritonsim/core";
import type { Deployment, EntrySpec, ThreadsSpec } from "../deployment/mod.ts";
import { Semaphore, TurnQueue } from "../engine/mod.ts";
import type { Endpoint, RequestRecord, World } from "../server/mod.ts";
import { Job } from "./job.ts";
import { Tally } from "./tally.ts";

/** One origin of requests: a closed-loop worker, a camera, or a stream of a request rate. */
export class Sender {
  inFlight = 0;
  lastReplyAt = 0;
  /** The sequence that it is in the middle of: its id, its kind and the requests that are left. */
  sequence = -1;
  entry: EntrySpec | undefined = undefined;
  left = 0;

  /** `replied` is told of each reply. */
  constructor(readonly replied?: (sender: Sender, ok: boolean) => void) {}
}

/** The milliseconds that a megabyte takes on a link. */
export function linkMsPerMb(gbps: number | undefined): number {
  return gbps === undefined ? 0 : 8 / gbps;
}

/** The clients' side of a simulation: it sends what the load asks for, and keeps count of what comes back. */
export class Client {
  tally = new Tally();
  /** By kind of request, where a mix has several. */
  kindTallies: Tally[] = [];
  /** Requests so far, with the frames that were dropped. */
  sent = 0;
  inFlight = 0;
  /** The fewest in flight at any send since this was last reset. */
  leastInFlight = 0;
  /** The engine is paused when `sent` reaches this. */
  pauseAt = Number.POSITIVE_INFINITY;
  readonly random: Random;
  readonly threads = new Map<ThreadsSpec, Semaphore>();
  readonly uplink: TurnQueue | undefined;
  readonly downlink: TurnQueue | undefined;
  readonly linkMsPerMb: number;
  /** Whether the way to the server or back takes any time. */
  readonly hasTransport: boolean;
  /** The host's cores that a client's own work keeps busy. */
  readonly ownCores: number;
  private readonly entries: EntrySpec[];
  private readonly shares: number[];
  private readonly mix: Random;
  private spare: Job | undefined = undefined;
  private sequences = 0;

  /** `sequenceLength` is absent where no model keeps sequences. */
  constructor(
    readonly world: World,
    { entries, host }: Deployment,
    readonly endpoints: readonly Endpoint[],
    private readonly sequenceLength: ((sender: Sender) => number) | undefined,
  ) {
    const { engine } = world;
    this.entries = entries;
    this.shares = cumulativeShares(entries.map(({ weight }) => weight));
    this.mix = world.stream("mix");
    this.random = world.stream("client");
    for (const { threads } of entries) if (threads) this.threads.set(threads, new Semaphore(engine, threads.count));
    this.linkMsPerMb = linkMsPerMb(host.linkGbps);
    this.uplink = this.linkMsPerMb > 0 ? new TurnQueue(engine) : undefined;
    this.downlink = this.linkMsPerMb > 0 ? new TurnQueue(engine) : undefined;
    const { requestMs, replyMs, megabyteMs } = world.overheads;
    this.hasTransport = requestMs + replyMs + megabyteMs + this.linkMsPerMb > 0;
    this.ownCores = host.clientOnHost ? 1 : 0;
  }

  /** Sends one request: of the given kind, or of one drawn from the mix. */
  send(sender: Sender, given?: EntrySpec): void {
    const entry = given ?? this.nextEntry(sender);
    const job = this.spare ?? new Job(this, entry, sender);
    const { options } = job;
    this.spare = job.nextSpare;
    job.entry = entry;
    job.sender = sender;
    job.sentAt = this.world.engine.now;
    job.id = this.count();
    options.priority = entry.priority;
    options.timeoutMs = entry.timeoutMs;
    options.shape = entry.shape;
    if (this.sequenceLength !== undefined) {
      options.startsSequence = sender.left === 0;
      if (options.startsSequence) {
        sender.sequence = this.sequences++;
        sender.entry = entry;
        sender.left = this.sequenceLength(sender);
      }
      options.sequence = sender.sequence;
      options.endsSequence = --sender.left === 0;
    }
    sender.inFlight++;
    this.inFlight++;
    job.start();
  }

  /** Counts a frame that its camera does not send. */
  drop(sender: Sender): void {
    const entry = this.nextEntry(sender);
    const { now } = this.world.engine;
    const id = this.count();
    const own = this.kindTally(entry);
    this.tally.dropped++;
    if (own !== undefined) own.dropped++;
    this.world.observer?.request?.({ id, model: entry.name, status: "dropped", arrivalMs: now, endMs: now });
  }

  finish(job: Job): void {
    const { sender, ok } = job;
    const own = this.kindTally(job.entry);
    this.record(this.tally, job);
    if (own !== undefined) this.record(own, job);
    if (this.world.observer?.request !== undefined) this.world.observer.request(this.describe(job));
    sender.inFlight--;
    sender.lastReplyAt = this.world.engine.now;
    this.inFlight--;
    job.nextSpare = this.spare;
    this.spare = job;
    sender.replied?.(sender, ok);
  }

  private kindTally({ index }: EntrySpec): Tally | undefined {
    return index < this.kindTallies.length ? this.kindTallies[index] : undefined;
  }

  /** A sequence keeps to the kind of request that it began with. */
  private nextEntry(sender: Sender): EntrySpec {
    const { entries } = this;
    const entry = sender.left > 0 ? sender.entry : entries[entries.length > 1 ? this.mix.pick(this.shares) : 0];
    if (entry === undefined) throw new RangeError("Cannot send a request: the load has no kind of request");
    return entry;
  }

  private count(): number {
    if (this.inFlight < this.leastInFlight) this.leastInFlight = this.inFlight;
    if (this.sent + 1 >= this.pauseAt) this.world.engine.pause();
    return this.sent++;
  }

  private record(tally: Tally, job: Job): void {
    const { now } = this.world.engine;
    tally.cycleMs += now - job.sender.lastReplyAt;
    if (!job.ok) {
      tally.rejected++;
      return;
    }
    tally.latency.add(now - job.sentAt);
    tally.items += job.entry.size;
    tally.transportMs += job.transportMs;
    tally.clientMs += now - job.sentAt - job.transportMs - job.serverMs;
  }

  private describe({ id, entry, ok, execution, sentAt }: Job): RequestRecord {
    return {
      id,
      model: entry.name,
      status: ok ? "ok" : "rejected",
      execution: ok && execution >= 0 ? execution : undefined,
      arrivalMs: sentAt,
      endMs: this.world.engine.now,
    };
  }
}
