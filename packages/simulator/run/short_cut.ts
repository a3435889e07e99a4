/** Which windows of a day are worth simulating request by request, and on how many replicas. */
import { sumOf } from "@tritonsim/core";
import type { Detail, SteppedWindow } from "../fleet/mod.ts";
import type { ResponseTable } from "./responses.ts";

/** The events that a day may take: a second or two. */
const EVENTS = 10_000_000;

/** With fewer requests from a sample, a window's p99 would be off by chance, and the worst of many too high. */
const SAMPLE_REQUESTS = 100_000;

/**
 * The worst hour and the ramps, on as many replicas as the events allow. Where they do not reach even for the smallest
 * sample, the worst of those windows. `ranked` holds a run's windows by steady responses, the worst first.
 */
export function shortCut(
  ranked: SteppedWindow[],
  windowSeconds: number,
  responses: ResponseTable,
  effort: number,
): Detail {
  const budget = EVENTS * effort;
  const wanted = ranked.filter(({ hasRamp }, rank) => hasRamp || rank < 3600 / windowSeconds);
  const requestsOf = ({ requests, replicas }: SteppedWindow, sample: number) =>
    requests * Math.min(1, Math.max(sample, responses.together(replicas)) / replicas);
  const affordable = budget / responses.eventsPerRequest;
  const isDear = (sample: number) => sumOf(wanted, (window) => requestsOf(window, sample)) > affordable;
  const isAmple = (sample: number) =>
    wanted.slice(0, 1).every((worst) => requestsOf(worst, sample) >= Math.min(SAMPLE_REQUESTS, affordable));
  const most = wanted.reduce((largest, { mostReplicas }) => Math.max(largest, mostReplicas), 1);
  let replicas = most;
  while (replicas > 1 && isDear(replicas) && isAmple(replicas - 1)) replicas--;
  if (replicas === most && !isDear(most)) replicas = Number.POSITIVE_INFINITY;
  let spent = 0;
  const chosen = new Set<number>();
  // Chance decides which window is the worst where each has few requests, and there more of them cost little.
  for (const [rank, window] of [...new Set([...wanted, ...ranked])].entries()) {
    spent += requestsOf(window, replicas);
    if (rank === 0 || spent <= (rank < wanted.length ? affordable : affordable / 4)) chosen.add(window.seconds);
  }
  return { isChosen: (seconds) => chosen.has(seconds), replicas, events: 1.5 * budget };
}
