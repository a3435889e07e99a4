/** A run in equal stretches, and what their differences say: its sampling error, and whether its backlog grows. */
import { sumOf } from "@tritonsim/core";
import type { Simulation } from "./simulation.ts";

/** A run is cut into this many stretches, whose means give its sampling error (the method of batch means). */
export const STRETCHES = 16;

/** What the client counted in one stretch. */
export interface Stretch {
  items: number;
  cycleMs: number;
  answered: number;
  latencyMs: number;
  leastInFlight: number;
}

/** Runs a stretch of so many requests. It gives nothing if too many are in flight before its end. */
export function runStretch(simulation: Simulation, requests: number): Stretch | undefined {
  const { client } = simulation;
  const { items, cycleMs, latency } = client.tally;
  const { count, sum } = latency;
  client.leastInFlight = client.inFlight;
  if (!simulation.advance(requests)) return undefined;
  return {
    items: client.tally.items - items,
    cycleMs: client.tally.cycleMs - cycleMs,
    answered: latency.count - count,
    latencyMs: latency.sum - sum,
    leastInFlight: client.leastInFlight,
  };
}

/** Half as many stretches, each twice as long. */
export function mergedInPairs(stretches: Stretch[]): Stretch[] {
  return stretches.flatMap((b, index) => {
    const a = index % 2 === 1 ? stretches[index - 1] : undefined;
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
export function ratioError(stretches: Stretch[], top: keyof Stretch, bottom: keyof Stretch): number {
  const total = (key: keyof Stretch) => sumOf(stretches, (stretch) => stretch[key]);
  const ratio = total(top) / total(bottom);
  const squares = sumOf(stretches, (stretch) => (stretch[top] - ratio * stretch[bottom]) ** 2);
  return Math.sqrt((squares * stretches.length) / (stretches.length - 1)) / total(top) || 0;
}

/** How fast the backlog grows, as a share of the requests sent, if its low points rise from quarter to quarter. */
export function growth(stretches: Stretch[], requestsPerStretch: number): number {
  const quarter = STRETCHES / 4;
  const [a = 0, b = 0, c = 0, d = 0] = [0, 1, 2, 3].map((index) =>
    Math.min(...stretches.slice(index * quarter, (index + 1) * quarter).map(({ leastInFlight }) => leastInFlight)),
  );
  return a < b && b < c && c < d && d - a > 16 ? (d - a) / (3 * quarter * requestsPerStretch) : 0;
}
