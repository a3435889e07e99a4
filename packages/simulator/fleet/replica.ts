import type { Server } from "../server/mod.ts";
import type { Destination } from "../workload/mod.ts";

/** A camera or a connection. It stays on its replica for as long as that lives. */
export interface Stream {
  replica: Replica | undefined;
}

/** One pod. Its server is only built once a request needs it. */
export class Replica implements Destination {
  inFlight = 0;
  hasFailed = false;
  /** Whether the balancer sends to it. */
  isServing = false;
  /** The requests that it was sent since this was last reset. */
  sent = 0;
  readonly streams = new Set<Stream>();
  private built: Server | undefined = undefined;

  constructor(
    private readonly build: () => Server,
    readonly readyAtMs: number,
  ) {}

  get server(): Server {
    this.built ??= this.build();
    return this.built;
  }
}
