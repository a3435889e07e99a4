/** The commands that an explanation suggests, for a POSIX shell. */
import { perfAnalyzerCommand } from "@tritonsim/core";
import { type Situation, walk } from "../situation/mod.ts";

type Flags = Record<string, string | boolean>;

export const TRACE_COMMAND =
  "tritonserver --model-repository MODELS --trace-config level=TIMESTAMPS --trace-config triton,file=trace.json";

/** The run's own command with some flags changed. */
export function repeatCommand({ run, entry }: Situation, flags: Flags): string {
  return perfAnalyzerCommand({ ...run.settings, model: entry }, flags);
}

/** A sweep from one request in flight to well past the load that was seen, with every model's figures. */
export function sweepCommand(situation: Situation, flags: Flags = {}): string {
  const { run, entry, point } = situation;
  const step = Math.max(5, point.concurrency ?? 0);
  const called = entry === undefined ? [] : walk(run.repository, entry).filter(({ calledBy }) => calledBy);
  const callees = run.settings.callees ?? called.map(({ name }) => name);
  return repeatCommand(situation, {
    "--request-rate-range": false,
    "--request-distribution": false,
    "--request-intervals": false,
    "--request-count": false,
    "--max-threads": false,
    "--concurrency-range": `1:${3 * step + 1}:${step}`,
    ...(callees.length > 0 ? { "--bls-composing-models": callees.join(",") } : {}),
    ...flags,
  });
}
