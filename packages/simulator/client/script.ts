import type { ArrivalSpec } from "../deployment/mod.ts";
import { Timer } from "../engine/mod.ts";
import { type Client, Sender } from "./client.ts";

/** Scripted requests, in the order in which they are sent. Those with one sequence id share a sender. */
export class Script {
  /** For each request that is sent, its place in the list that was given. */
  readonly order: number[];
  private readonly senders: Sender[];
  private readonly lengths = new Map<Sender, number>();

  constructor(private readonly arrivals: readonly ArrivalSpec[]) {
    const byId = new Map<string | undefined, Sender>();
    this.order = [...arrivals.keys()].sort((a, b) => (arrivals[a]?.atMs ?? 0) - (arrivals[b]?.atMs ?? 0));
    this.senders = arrivals.map(({ sequenceId }) => {
      const sender = byId.get(sequenceId) ?? new Sender();
      byId.set(sequenceId, sender);
      if (sequenceId !== undefined) this.lengths.set(sender, (this.lengths.get(sender) ?? 0) + 1);
      return sender;
    });
  }

  /** A request without a sequence id is a sequence of its own. */
  readonly sequenceLength = (sender: Sender): number => this.lengths.get(sender) ?? 1;

  /** The time of the first request. The simulation's clock starts there, which keeps the digits of epoch times. */
  get startMs(): number {
    return this.arrivals[this.order[0] ?? 0]?.atMs ?? 0;
  }

  start(client: Client): void {
    const { engine } = client.world;
    const { startMs } = this;
    let nowMs = startMs;
    const timer: Timer = new Timer(() => {
      for (let index = this.order[client.sent]; index !== undefined; index = this.order[client.sent]) {
        const [arrival, sender] = [this.arrivals[index], this.senders[index]];
        if (arrival === undefined || sender === undefined) return;
        if (arrival.atMs > nowMs) {
          nowMs = arrival.atMs;
          engine.after(timer, Math.max(0, nowMs - startMs - engine.now));
          return;
        }
        client.send(sender, arrival.entry);
      }
    });
    engine.after(timer, 0);
  }
}
