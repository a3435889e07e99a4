/** What traced requests add up to, in the terms of the server's counters. */
import { groupBy } from "../collections.ts";
import { counted } from "../format.ts";
import { sumOf } from "../statistics.ts";
import { measurementOf, type Totals } from "./counters.ts";
import type { ModelMeasurement, Run, TracedRequest } from "./run.ts";
import { versionedName } from "./versions.ts";

function totalsOf(requests: TracedRequest[]): Totals {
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

/** The means of each model over some traces, and the entry model and BLS callees that their parents show. */
export function summarizeTraces(name: string, traces: TracedRequest[]): Pick<Run, "totals" | "settings" | "warnings"> {
  const all = [...traces];
  for (const request of all) for (const child of request.children) all.push(child);
  const totals = new Map<string, ModelMeasurement>();
  const warnings = [
    `${name}: traces are a sample, so they give no throughput, and batches may be larger than they show`,
  ];
  for (const [model, requests] of groupBy(all, (request) => versionedName(request.model, request.version))) {
    const executed = requests.filter(({ execution }) => execution);
    // An ensemble executes nothing itself.
    const used = executed.length > 0 ? executed : requests;
    totals.set(model, measurementOf(totalsOf(used)));
    if (used.length === requests.length) continue;
    const which = `${counted(requests.length - used.length, "request")} to ${requests[0]?.model}`;
    warnings.push(`${name}: left out as failed, refused or answered from the cache: ${which}`);
  }
  const modelsOf = (requests: TracedRequest[]) => [...new Set(requests.map(({ model }) => model))];
  const [model, rival] = modelsOf(traces);
  const callees = modelsOf(all.flatMap(({ execution, children }) => (execution ? children : [])));
  const settings = rival === undefined ? { model, ...(callees.length > 0 && { callees }) } : {};
  return { totals, settings, warnings };
}
