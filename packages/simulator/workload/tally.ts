import { Histogram, ZERO } from "../engine/mod.ts";

/** What came of the client's requests over some time. */
export class Tally {
  /** Of the requests that were answered without an error. */
  readonly latency = new Histogram();
  items = 0;
  rejected = 0;
  dropped = 0;
  /** Closed loop: the time from each sender's previous reply to this one, summed. */
  cycleMs = ZERO;
  /** Time in transport, and in a client pipeline's own work or its wait for a thread. */
  transportMs = ZERO;
  clientMs = ZERO;

  /** Requests whose fate is known. */
  get ended(): number {
    return this.latency.count + this.rejected + this.dropped;
  }

  /** Adds all that another has counted. */
  merge(other: Tally): this {
    this.latency.merge(other.latency);
    for (const key of ["items", "rejected", "dropped", "cycleMs", "transportMs", "clientMs"] as const)
      this[key] += other[key];
    return this;
  }
}
