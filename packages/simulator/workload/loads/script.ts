import type { Arrival } from "@tritonsim/core";
import { Timer } from "../../engine/mod.ts";
import { type Client, Sender } from "../client.ts";
import type { LoadGenerator, Stop } from "./load.ts";

/** Scripted requests, in the order in which they are sent. Those with one sequence id share a sender. */
export class Script implements LoadGenerator {
  /** For each request that is sent, its place in the list that was given. */
  readonly order: Uint32Array;
  private readonly senders = new Map<string | undefined, Sender>();
  private readonly lengths = new Map<Sender, number>();

  constructor(private readonly arrivals: readonly Arrival[]) {
    const timeOf = (index: number) => arrivals[index]?.arrivalMs ?? 0;
    this.order = Uint32Array.from(arrivals.keys()).sort((a, b) => timeOf(a) - timeOf(b) || a - b);
    for (const { sequenceId } of arrivals) {
      const sender = this.senders.get(sequenceId) ?? new Sender();
      this.senders.set(sequenceId, sender);
      if (sequenceId !== undefined) this.lengths.set(sender, (this.lengths.get(sender) ?? 0) + 1);
    }
  }

  /** A request without a sequence id is a sequence of its own. */
  readonly sequenceLength = (sender: Sender): number => this.lengths.get(sender) ?? 1;

  /** The time of the first request. The simulation's clock starts there, which keeps the digits of epoch times. */
  get startMs(): number {
    return this.arrivals[this.order[0] ?? 0]?.arrivalMs ?? 0;
  }

  start(client: Client): Stop {
    const { engine } = client;
    const { startMs } = this;
    let nowMs = startMs;
    const timer: Timer = new Timer(() => {
      for (let index = this.order[client.sent]; index !== undefined; index = this.order[client.sent]) {
        const arrival = this.arrivals[index];
        const sender = this.senders.get(arrival?.sequenceId);
        if (arrival === undefined || sender === undefined) return;
        if (arrival.arrivalMs > nowMs) {
          nowMs = arrival.arrivalMs;
          engine.after(timer, Math.max(0, nowMs - startMs - engine.now));
          return;
        }
        client.send(sender, client.spec.entryOf(arrival));
      }
    });
    engine.after(timer, 0);
    return () => engine.cancel(timer);
  }
}
