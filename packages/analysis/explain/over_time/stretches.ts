import { countIn, sumOf, type Window } from "@tritonsim/core";
import type { Entry } from "../../windows/mod.ts";

/** A stretch ends when it has this many requests, so that chance moves its rate by a tenth at most, or is this long. */
const ENOUGH = { requests: 100, seconds: 120 };

/** Windows of one server that follow each other. */
export interface Stretch {
  windows: Window[];
  startSeconds: number;
  seconds: number;
  /** Requests a second, in the order of the entries. */
  rates: number[];
}

/** Joins windows until each stretch has a rate that is more than chance. They are in order of start. */
export function stretchesOf(windows: readonly Window[], entries: readonly Entry[]): Stretch[] {
  const all: { windows: Window[]; startSeconds: number; seconds: number; counts: number[] }[] = [];
  const open = new Map<Window["server"], (typeof all)[number]>();
  const isEnough = ({ counts, seconds }: (typeof all)[number]) =>
    seconds >= ENOUGH.seconds || sumOf(counts, (count) => count) >= ENOUGH.requests;
  for (const window of windows) {
    const { server, startSeconds, seconds } = window;
    let stretch = open.get(server);
    if (!stretch || isEnough(stretch) || startSeconds - stretch.startSeconds - stretch.seconds > seconds / 2) {
      stretch = { windows: [], startSeconds, seconds: 0, counts: entries.map(() => 0) };
      open.set(server, stretch);
      all.push(stretch);
    }
    const { counts } = stretch;
    for (const [index, { model, share }] of entries.entries())
      counts[index] = (counts[index] ?? 0) + share * countIn(window, model, "requests");
    stretch.windows.push(window);
    stretch.seconds += seconds;
  }
  return all.map(({ counts, ...stretch }) => ({ ...stretch, rates: counts.map((count) => count / stretch.seconds) }));
}
