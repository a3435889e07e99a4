import { highest } from "@tritonsim/core";
import type { Limit } from "@tritonsim/simulator";
import { loadOf, type Situation } from "./situation.ts";
import type { StageFacts } from "./stages.ts";
import { amount, perSecond } from "./words.ts";

/** What a measurement could settle. */
export type Doubt = "load" | "hardware" | "configs" | "steps" | "transport" | "server";

/** One reading of the data: the limit, and how it follows from the figures. */
export interface Verdict {
  limit: Limit;
  /** The stage that the limit holds back, where there is one. */
  at?: StageFacts | undefined;
  summary: string;
  arithmetic: string[];
  /** What stands between this reading and certainty. */
  doubt?: Doubt | undefined;
}

/** The capacity of a server that was seen full, where no formula gives it. */
export function measuredCeiling({ run, point, batchSize, overloaded, lighter }: Situation): number {
  const asked = batchSize * (point.requestRate ?? 0);
  // A queue that explodes while the rate still seems met only brackets the capacity.
  if (overloaded && lighter && point.throughput >= 0.98 * asked) return (lighter.throughput + asked) / 2;
  return Math.max(point.throughput, highest(run.points, ({ throughput }) => throughput)?.throughput ?? 0);
}

/** How the sweep shows that the server is full, if it does. */
export function sweepEvidence({ point, lighter, flat, overloaded, batchSize }: Situation): string[] {
  if (overloaded && lighter) {
    const [low, high] = [lighter, point].map((level) => amount(batchSize * loadOf(level)));
    return [`It keeps up at ${low}/s and falls behind at ${high}/s, so its capacity is between ${low} and ${high}/s.`];
  }
  if (!flat || !lighter) return [];
  const load = point.concurrency === undefined ? "the request rate" : "concurrency";
  const change = `${perSecond(lighter.throughput)} to ${perSecond(point.throughput)}`;
  return [`Raising ${load} from ${loadOf(lighter)} to ${loadOf(point)} only took throughput from ${change}.`];
}
