/** What traced requests add up to, in the terms of the server's counters. */
import { groupBy } from "../collections.ts";
import { counted } from "../format.ts";
import { sumOf } from "../statistics.ts";
import type { Counters, Totals } from "./counters.ts";
import type { Run, TracedRequest } from "./run.ts";

/** Some requests and all that they caused. */
export function withDescendants(traces: readonly TracedRequest[]): TracedRequest[] {
  const all = [...traces];
  for (const request of all) for (const child of request.children) all.push(child);
  return all;
}

/** The totals of some requests to one model. */
export function tracedTotals(requests: TracedRequest[]): Totals {
  const totals: Totals = new Map([
    ["requests", requests.length],
    ["serverMs", sumOf(requests, ({ serverMs }) => serverMs)],
  ]);
  const executions = requests.flatMap(({ execution }) => execution ?? []);
  if (executions.length === 0) return totals;
  totals.set(
    "queueMs",
    sumOf(requests, ({ queueMs = 0 }) => queueMs),
  );
  for (const phase of ["inputMs", "inferMs", "outputMs"] as const) {
    totals.set(
      phase,
      sumOf(executions, (execution) => execution[phase]),
    );
  }
  // The requests of one batch share its times. A sample seldom holds two of them, and then shows nothing of batches.
  const distinct = new Set(executions.map(({ startMs }) => startMs)).size;
  if (distinct < executions.length) totals.set("executions", distinct).set("inferences", executions.length);
  return totals;
}

/** The totals of each model over some traces, and the entry model and BLS callees that their parents show. */
export function summarizeTraces(
  name: string,
  traces: TracedRequest[],
): Pick<Run, "settings" | "warnings"> & { counters: Counters[] } {
  const all = withDescendants(traces);
  const [counters, warnings]: [Counters[], string[]] = [[], []];
  for (const requests of groupBy(all, ({ model, version }) => `${version} ${model}`).values()) {
    const { model = "", version = "" } = requests[0] ?? {};
    const executed = requests.filter(({ execution }) => execution);
    // An ensemble executes nothing itself.
    const used = executed.length > 0 ? executed : requests;
    counters.push({ source: "traces", path: name, model, version, totals: tracedTotals(used) });
    if (used.length === requests.length) continue;
    const which = `${counted(requests.length - used.length, "request")} to ${model}`;
    warnings.push(`${name}: left out as failed, refused or answered from the cache: ${which}`);
  }
  const modelsOf = (requests: TracedRequest[]) => [...new Set(requests.map(({ model }) => model))];
  const [model, rival] = modelsOf(traces);
  const callees = modelsOf(all.flatMap(({ execution, children }) => (execution ? children : [])));
  const settings = rival === undefined ? { model, ...(callees.length > 0 && { callees }) } : {};
  return { counters, settings, warnings };
}
