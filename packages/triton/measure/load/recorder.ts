import { performance } from "node:perf_hooks";
import { TritonError } from "../../client/mod.ts";
import type { Window } from "./estimate.ts";

/** A send that leaves this long after its planned time is late. Timers are only good to a millisecond. */
const LATE_MS = 2;

/** A window with what the generator noticed about itself. */
export interface Tally extends Window {
  sent: number;
  late: number;
  /** The lateness of all the sends together. */
  latenessMs: number;
  /** Requests that a queue's limit turned away. */
  rejected: number;
  /** Frames that a camera skipped because its last one was still on its way. */
  dropped: number;
  /** The time that this thread spent working, and not waiting. */
  busyMs: number;
  /** The requests unanswered at its end. */
  inFlight: number;
}

function emptyTally(): Omit<Tally, "seconds" | "busyMs" | "inFlight"> {
  return { items: 0, latenciesMs: [], sent: 0, late: 0, latenessMs: 0, rejected: 0, dropped: 0 };
}

/** Times requests, and cuts the record into windows. */
export class Recorder {
  #inFlight = 0;
  #busyMs = performance.eventLoopUtilization().active;
  #tally = emptyTally();
  #startMs = performance.now();
  #lastEndMs = this.#startMs;

  /** The requests that have ended in the open window. */
  get ended(): number {
    return this.#tally.latenciesMs.length + this.#tally.rejected;
  }

  /** Times one request from when it was due, so that a generator that falls behind cannot hide the wait. */
  async time(send: () => Promise<number>, plannedMs = Number.POSITIVE_INFINITY): Promise<void> {
    const sentMs = performance.now();
    const startMs = Math.min(plannedMs, sentMs);
    this.#tally.sent++;
    this.#tally.latenessMs += sentMs - startMs;
    if (sentMs - startMs > LATE_MS) this.#tally.late++;
    this.#inFlight++;
    try {
      const items = await send();
      this.#tally.items += items;
      this.#tally.latenciesMs.push(performance.now() - startMs);
    } catch (error) {
      if (!(error instanceof TritonError && error.rejected)) throw error;
      this.#tally.rejected++;
    } finally {
      this.#inFlight--;
      this.#lastEndMs = performance.now();
    }
  }

  drop(): void {
    this.#tally.dropped++;
  }

  /**
   * Ends the window at its last reply, not now. Batches answer in bursts, and a window that holds whole cycles gives
   * their rate exactly, where one cut by the clock is off by up to a batch.
   */
  closeWindow(): Tally {
    const { active } = performance.eventLoopUtilization();
    const seconds = (this.#lastEndMs - this.#startMs) / 1000;
    const closed = { ...this.#tally, seconds, busyMs: active - this.#busyMs, inFlight: this.#inFlight };
    this.#busyMs = active;
    this.#tally = emptyTally();
    this.#startMs = this.#lastEndMs;
    return closed;
  }
}
