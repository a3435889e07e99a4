import { Random } from "@tritonsim/core";
import type { Server, Streams } from "../server/mod.ts";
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
  private readonly randoms: [name: string, random: Random][] = [];
  private built: Server | undefined = undefined;

  constructor(
    private readonly build: (streams: Streams) => Server,
    private readonly seed: number,
    private label: string,
    readonly readyAtMs: number,
  ) {}

  get server(): Server {
    this.built ??= this.build((name) => {
      const random = new Random(this.seed, `${name} of ${this.label}`);
      this.randoms.push([name, random]);
      return random;
    });
    return this.built;
  }

  /** Starts all its random streams anew, as those of another label. */
  relabel(label: string): void {
    this.label = label;
    for (const [name, random] of this.randoms) Object.assign(random, new Random(this.seed, `${name} of ${label}`));
  }
}
