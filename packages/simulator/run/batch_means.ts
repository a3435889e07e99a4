/** A run in equal intervals, and what their differences say: its sampling error, and whether its backlog grows. */
import { sumOf } from "@tritonsim/core";
import type { Client } from "../workload/mod.ts";

/** A run is cut into this many intervals, whose means give its sampling error (the method of batch means). */
export const INTERVALS = 16;

/** What one client counted in one interval. */
export interface Interval {
  items: number;
  cycleMs: number;
  answered: number;
  latencyMs: number;
  leastInFlight: number;
}

/** Starts an interval, and gives a function that ends it. */
export function startInterval(client: Client): () => Interval {
  const { tally } = client;
  const { items, cycleMs, latency } = tally;
  const { count, sum } = latency;
  client.leastInFlight = client.inFlight;
  return () => ({
    items: tally.items - items,
    cycleMs: tally.cycleMs - cycleMs,
    answered: latency.count - count,
    latencyMs: latency.sum - sum,
    leastInFlight: client.leastInFlight,
  });
}

/** Half as many intervals, each twice as long. */
export function mergedInPairs(intervals: Interval[]): Interval[] {
  return intervals.flatMap((b, index) => {
    const a = index % 2 === 1 ? intervals[index - 1] : undefined;
    if (!a) return [];
    return {
      items: a.items + b.items,
      cycleMs: a.cycleMs + b.cycleMs,
      answered: a.answered + b.answered,
      latencyMs: a.latencyMs + b.latencyMs,
      leastInFlight: Math.min(a.leastInFlight, b.leastInFlight),
    };
  });
}

/** The relative standard error of a ratio of two sums. */
export function ratioError(intervals: Interval[], top: keyof Interval, bottom: keyof Interval): number {
  const total = (key: keyof Interval) => sumOf(intervals, (interval) => interval[key]);
  const ratio = total(top) / total(bottom);
  const squares = sumOf(intervals, (interval) => (interval[top] - ratio * interval[bottom]) ** 2);
  return Math.sqrt((squares * intervals.length) / (intervals.length - 1)) / total(top) || 0;
}

/** How fast the backlog grows, as a share of the requests sent, if its low points rise from quarter to quarter. */
export function growth(intervals: Interval[], perInterval: number): number {
  const quarter = INTERVALS / 4;
  const [a = 0, b = 0, c = 0, d = 0] = [0, 1, 2, 3].map((index) =>
    Math.min(...intervals.slice(index * quarter, (index + 1) * quarter).map(({ leastInFlight }) => leastInFlight)),
  );
  return a < b && b < c && c < d && d - a > 16 ? (d - a) / (3 * quarter * perInterval) : 0;
}
