import { InputError } from "@tritonsim/core";
import { Client, type Sender, Tally } from "../client/mod.ts";
import type { Deployment } from "../deployment/mod.ts";
import type { Observer } from "../server/mod.ts";
import { Counters, Server, World } from "../server/mod.ts";

/** The most requests that may be unanswered at once. An overloaded run ends there, however long it was meant to be. */
export const MAX_IN_FLIGHT = 200_000;

/** The kinds of a mix are reported one by one up to this many. */
const MAX_KINDS_REPORTED = 32;

/** The events between two looks at the number of requests in flight. */
const EVENTS_PER_LOOK = 20_000;

/** Anything whose busy time adds up. */
interface Meter {
  readonly busyMs: number;
}

/** A server, its clients and their clock, with a measurement window over them. */
export class Simulation {
  readonly world: World;
  readonly server: Server;
  readonly client: Client;
  /** The cores' work, whether or not they have a limit. */
  readonly cores: Meter;
  private openedAt = 0;
  private readonly readings = new Map<Meter, number>();

  constructor(
    readonly deployment: Deployment,
    seed: number,
    sequenceLength: (world: World) => (sender: Sender) => number,
    observer?: Observer,
  ) {
    const world = new World(deployment, seed, observer);
    const keepsSequences = deployment.models.some((spec) => spec.sequences);
    this.world = world;
    this.server = new Server(world, deployment);
    this.client = new Client(
      world,
      deployment,
      this.server.endpoints,
      keepsSequences ? sequenceLength(world) : undefined,
    );
    this.cores = world.cores.pool ?? world.cores;
  }

  /** The length of the window so far. */
  get windowMs(): number {
    return this.world.engine.now - this.openedAt;
  }

  /** Forgets everything that has been counted. */
  openWindow(): void {
    const { world, server, client, deployment } = this;
    const { entries, arrivals } = deployment;
    this.openedAt = world.engine.now;
    client.tally = new Tally();
    const isMix = entries.length > 1 && entries.length <= MAX_KINDS_REPORTED && arrivals.length === 0;
    client.kindTallies = isMix ? entries.map(() => new Tally()) : [];
    for (const endpoint of server.endpoints) endpoint.counters = new Counters();
    const meters = [
      ...server.endpoints.map(({ busy }) => busy),
      ...(server.limiter?.inUse ?? []),
      ...[...client.threads.values()].map(({ usage }) => usage),
      ...world.gpus,
      this.cores,
      client.uplink,
      client.downlink,
    ];
    for (const meter of meters) if (meter) this.readings.set(meter, meter.busyMs);
  }

  /** How much of something was in use on average in the window. */
  meanUse(meter: Meter | undefined): number {
    return meter && this.windowMs > 0 ? (meter.busyMs - (this.readings.get(meter) ?? 0)) / this.windowMs : 0;
  }

  /** Runs until `count` more requests have been sent. It gives false if too many are in flight before then. */
  advance(count: number): boolean {
    const { client, world } = this;
    client.pauseAt = client.sent + count;
    while (client.sent < client.pauseAt) {
      if (client.inFlight > MAX_IN_FLIGHT) return false;
      if (!world.engine.run(world.engine.events + EVENTS_PER_LOOK)) throw this.deadlock();
    }
    return true;
  }

  /** Runs until nothing more happens. Every request must then have its answer. */
  drain(): void {
    this.client.pauseAt = Number.POSITIVE_INFINITY;
    this.world.engine.run();
    if (this.client.inFlight > 0) throw this.deadlock();
  }

  private deadlock(): InputError {
    const held = this.server.endpoints.filter(({ busy }) => busy.level > 0).map(({ spec }) => `"${spec.name}"`);
    return new InputError(
      `Triton would deadlock: ${held.join(" and ")} would wait for a call that the rate limiter never lets run`,
      "Give the server more of the resource with --rate-limit-resource, or take it off the caller and its callee",
    );
  }
}
