import { setTimeout as sleep, setImmediate as yieldToEvents } from "node:timers/promises";
import type { RequestKind } from "@tritonsim/core";
import type { Recorder } from "./recorder.ts";
import type { Schedule } from "./schedule.ts";

/** One source of requests: a closed loop, a camera, or one of the sequences that a rate is dealt among. */
export interface Sender {
  /** Resolves to the number of items answered. */
  send(kind?: RequestKind): Promise<number>;
  /** Ends what it has begun on the server. */
  close?(): Promise<void>;
}

/** What a driver works with. */
export interface Drive {
  /** Makes the sender with this number. */
  open(index: number): Sender;
  recorder: Recorder;
  /** Stops the load. Requests that were sent are still awaited. */
  stop: AbortSignal;
  fail(error: unknown): void;
}

/** Keeps `concurrency` requests in flight. Resolves once stopped and drained. */
export async function driveClosed(concurrency: number, { open, recorder, stop, fail }: Drive): Promise<void> {
  const loop = async (index: number) => {
    const sender = open(index);
    while (!stop.aborted) await recorder.time(() => sender.send());
    await sender.close?.();
  };
  await Promise.all(Array.from({ length: concurrency }, (_, index) => loop(index).catch(fail)));
}

/**
 * Sends each request at its time, however many are unanswered. Resolves, drained, once it is stopped, is out of
 * requests, or has `maxInFlight` unanswered.
 *
 * @returns false in the last case
 */
export async function driveOpen(schedule: Schedule, maxInFlight: number, drive: Drive): Promise<boolean> {
  const { open, recorder, stop, fail } = drive;
  const sources = new Map<number, { sender: Sender; inFlight: number }>();
  const pending = new Set<Promise<void>>();
  const startMs = performance.now();
  let yieldedMs = startMs;
  let keptUp = true;
  for (const { atMs, source: index, kind } of schedule.sends) {
    const dueMs = startMs + atMs;
    // Replies must be read even while sends are overdue.
    if (performance.now() - yieldedMs > 1) {
      await yieldToEvents();
      yieldedMs = performance.now();
    }
    // Less than a timer's grain early is on time.
    while (dueMs - performance.now() >= 1 && !stop.aborted) await sleep(Math.min(100, dueMs - performance.now()));
    keptUp = pending.size < maxInFlight;
    if (stop.aborted || !keptUp) break;
    const source = sources.get(index) ?? { sender: open(index), inFlight: 0 };
    sources.set(index, source);
    if (source.inFlight >= (schedule.dropAt ?? Number.POSITIVE_INFINITY)) {
      recorder.drop();
      continue;
    }
    source.inFlight++;
    const request = recorder
      .time(() => source.sender.send(kind), dueMs)
      .catch(fail)
      .then(() => {
        source.inFlight--;
        pending.delete(request);
      });
    pending.add(request);
  }
  // Together, because a waiting request may need the slot of another source's sequence.
  await Promise.all([...pending, ...[...sources.values()].map(({ sender }) => sender.close?.().catch(fail))]);
  return keptUp;
}
