/** What Triton's `trace_summary.py` prints: the means of a trace file, for each model and protocol. */

import { plainNumber, type TextFile } from "../tables/mod.ts";
import type { Counters, Totals } from "./counters.ts";
import { Passage } from "./passage.ts";
import { type Reading, ratio } from "./reading.ts";

const HEADING = /Summary for (\S{1,200}) \((-?\d+)\): trace count = (\d{1,12})/g;
const LABELS = {
  serverMs: "Handler",
  queueMs: "Queue",
  inputMs: "Input",
  inferMs: "Infer",
  outputMs: "Output",
} as const;

/** Reads the summaries in a text, or returns undefined if it holds none. */
export function readTraceSummary(file: TextFile): Reading | undefined {
  const [, ...blocks] = new Passage(file).split(HEADING);
  const counters = blocks.map(({ text }): Counters => {
    const [[, model = "", version = "", count] = []] = text.matchAll(HEADING);
    const totals: Totals = new Map([["requests", Number(count)]]);
    const meanMs = (label: string) =>
      ratio(plainNumber(new RegExp(`\\b${label} \\(avg\\): ([\\d.]{1,30})us`).exec(text)?.[1] ?? ""), 1000);
    for (const counter of ["serverMs", "queueMs", "inputMs", "inferMs", "outputMs"] as const) {
      const ms = meanMs(LABELS[counter]);
      if (ms !== undefined) totals.set(counter, ms * Number(count));
    }
    return { source: "traces", path: file.path, model, version, totals };
  });
  return counters.length > 0 ? { counters } : undefined;
}
