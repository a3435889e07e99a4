import { highest, Random } from "@tritonsim/core";
import type { Engine } from "../engine/mod.ts";
import { type Observer, Server, type ServerSpec, type Streams } from "../server/mod.ts";
import type { Client, Router, Sender } from "../workload/mod.ts";
import { PICKERS, type Picker } from "./balancers.ts";
import { Replica, type Stream } from "./replica.ts";
import type { FleetSpec } from "./spec.ts";

/** Each replica numbers its executions from a multiple of this, so that no two share a number. */
const EXECUTIONS_APART = 1e9;

/** Replicas on one clock, and the balancer before them. An observer sees the executions of the first. */
export class Fleet implements Router {
  /** The oldest first. */
  readonly ready: Replica[] = [];
  readonly starting: Replica[] = [];
  /** The ready replicas that get requests: all of them, or a sample that stands for them. */
  serving: Replica[] = [];
  /** Draws each request's replica or connection. */
  private random: Random;
  private readonly placing: Random;
  private readonly pick: Picker;
  private readonly place: Picker;
  private readonly connections: Stream[] = [];
  private servedConnections: Stream[] = [];
  private readonly streams = new Map<Sender, Stream>();
  private readonly unplaced = new Set<Stream>();
  private readonly sequences = new Map<Sender, Replica>();
  private made = 0;
  private turn = 0;

  constructor(
    private readonly engine: Engine,
    private readonly server: ServerSpec,
    private readonly spec: FleetSpec,
    private readonly seed: number,
    private readonly observer?: Observer,
  ) {
    this.random = new Random(seed, "balancer");
    this.placing = new Random(seed, "streams");
    this.pick = PICKERS[spec.balancer]((replica) => replica.inFlight);
    this.place = PICKERS[spec.balancer]((replica) => replica.streams.size);
    this.resize(spec.replicas, 0);
    this.connect(spec.connections ?? 0);
    this.serve(spec.replicas);
  }

  /** The replicas that are paid for. */
  get size(): number {
    return this.ready.length + this.starting.length;
  }

  /** Starts or ends replicas, and lets in those that are ready. As in a ReplicaSet, the unready and the newest go first. */
  resize(count: number, startupMs: number): void {
    const { engine, ready, starting } = this;
    while (this.size < count) starting.push(this.replica(engine.now + startupMs));
    while (this.size > count) this.evict(starting.pop() ?? ready.pop());
    const due = starting.findLastIndex(({ readyAtMs }) => readyAtMs <= engine.now);
    if (due >= 0) ready.push(...starting.splice(0, due + 1));
    this.placeStreams();
  }

  /** Ends the replicas that have the most streams, with their unanswered requests. */
  fail(count: number): void {
    for (let left = count; left > 0; left--) {
      const replica = highest(this.ready.toReversed(), ({ streams }) => streams.size);
      if (!replica) break;
      replica.hasFailed = true;
      this.ready.splice(this.ready.indexOf(replica), 1);
      this.evict(replica);
    }
    this.placeStreams();
  }

  /** Sends requests to this many of the ready replicas. A sample spans them, from the one with the most streams down. */
  serve(count: number): void {
    const used = this.ready.filter(({ streams }) => streams.size > 0);
    const all = count < this.ready.length && used.length > 0 ? used : this.ready;
    const size = Math.min(count, all.length);
    if (this.serving.length !== size || !this.serving.every(({ isServing }) => isServing)) {
      const ranked = size < all.length ? all.toSorted((a, b) => b.streams.size - a.streams.size) : all;
      const stride = used.length > 0 ? all.length / size : 1;
      for (const replica of this.serving) replica.isServing = false;
      this.serving = Array.from({ length: size }).flatMap((_, index) => ranked[Math.floor(index * stride)] ?? []);
      for (const replica of this.serving) replica.isServing = true;
    }
    this.servedConnections = this.connections.filter(({ replica }) => replica?.isServing);
  }

  /** Makes what happens by chance from now on depend on this label, and not on how much was simulated before. */
  reseed(label: string): void {
    this.random = new Random(this.seed, `balancer at ${label}`);
    for (const [index, replica] of this.serving.entries()) replica.relabel(`replica ${index} at ${label}`);
  }

  /** The stream that a sender has to itself. */
  streamOf(sender: Sender): Stream {
    const known = this.streams.get(sender);
    if (known !== undefined) return known;
    const stream = this.open();
    this.streams.set(sender, stream);
    return stream;
  }

  /** Ends a sender's stream. */
  close(sender: Sender): void {
    const stream = this.streamOf(sender);
    stream.replica?.streams.delete(stream);
    this.unplaced.delete(stream);
    this.streams.delete(sender);
    this.sequences.delete(sender);
  }

  route(client: Client, sender: Sender): Replica {
    const last = client.sequenceLength === undefined ? undefined : this.sequences.get(sender);
    const replica =
      this.carrierOf(client, sender)?.replica ??
      (sender.left > 0 && last?.isServing ? last : this.pick(this.serving, this.random));
    if (replica === undefined) throw new RangeError("Cannot send a request: no replica is ready");
    if (client.sequenceLength !== undefined && replica !== last) {
      // A sequence's state went with its replica, so it starts anew.
      sender.left = 0;
      this.sequences.set(sender, replica);
    }
    replica.sent++;
    replica.inFlight++;
    return replica;
  }

  /** The stream that a request travels in, if any. A rate is the sum of its connections' own. */
  private carrierOf({ spec: { load }, sequenceLength }: Client, sender: Sender): Stream | undefined {
    if (load.cameras !== undefined) return this.streamOf(sender);
    const { connections, balancer, replicas } = this.spec;
    if (connections === undefined && balancer !== "per-connection") return undefined;
    if (sender.replied !== undefined || sequenceLength !== undefined) {
      const shared = this.streams.has(sender) ? undefined : this.connections[this.turn++ % (connections ?? 1)];
      if (shared !== undefined) this.streams.set(sender, shared);
      return this.streamOf(sender);
    }
    if (this.connections.length === 0) {
      this.connect(replicas);
      this.serve(this.serving.length);
    }
    const { length } = this.servedConnections;
    const isRandom = (load.distribution ?? "constant") !== "constant";
    return this.servedConnections[isRandom ? Math.floor(this.random.uniform() * length) : this.turn++ % length];
  }

  private replica(readyAtMs: number): Replica {
    const { engine, seed, observer } = this;
    const index = this.made++;
    const build = (streams: Streams) => {
      const server = new Server(engine, this.server, streams, index === 0 ? observer : undefined);
      if (observer) server.context.executions = index * EXECUTIONS_APART;
      return server;
    };
    return new Replica(build, seed, `replica ${index}`, readyAtMs);
  }

  private connect(count: number): void {
    for (let left = count; left > 0; left--) this.connections.push(this.open());
  }

  private open(): Stream {
    const stream = { replica: undefined };
    this.unplaced.add(stream);
    this.placeStreams();
    return stream;
  }

  private evict(replica: Replica | undefined): void {
    if (replica) replica.isServing = false;
    for (const stream of replica?.streams ?? []) {
      stream.replica = undefined;
      this.unplaced.add(stream);
    }
  }

  private placeStreams(): void {
    if (this.ready.length === 0 || this.unplaced.size === 0) return;
    for (const stream of this.unplaced) {
      stream.replica = this.place(this.ready, this.placing);
      stream.replica?.streams.add(stream);
    }
    this.unplaced.clear();
  }
}
