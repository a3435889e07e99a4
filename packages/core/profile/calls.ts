/** Changes to the calls in some costs. */
import { lookUp, mapValues } from "../collections.ts";
import { InputError } from "../errors.ts";
import { suggestName } from "../suggest.ts";
import { meanRows } from "./curve.ts";
import { overrideCosts } from "./override.ts";
import type { Call, Costs, Rows } from "./profile.ts";

/** Lays each change over the caller's next call to the same model, or adds it where there is none. */
export function withCallChanges(costs: Costs, changes: Record<string, Call[]> = {}): Costs {
  const models = mapValues(changes, (list, caller) => {
    const left = [...list];
    const changed = (lookUp(costs.models, caller)?.calls ?? []).map((call) => {
      const at = left.findIndex(({ model }) => model === call.model);
      return at < 0 ? call : { ...call, ...left.splice(at, 1)[0] };
    });
    return { calls: [...changed, ...left] };
  });
  return overrideCosts(costs, { models });
}

/** The costs of a busy scene, in which every item gives each of these models so many rows. */
export function withPeakRows(costs: Costs, peakRows: Record<string, number> = {}): Costs {
  if (Object.keys(peakRows).length === 0) return costs;
  const called = new Set<string>();
  const peakOf = (model: string) => {
    called.add(model);
    return lookUp(peakRows, model);
  };
  const atPeak = <T extends Call>(call: T): T => {
    const rows = peakOf(call.model);
    if (rows === undefined) return call;
    // Code that calls for each row, or for each few, makes more calls. Other code makes one larger call.
    const makesSeveral = (call.rate ?? 1) > 1 && meanRows(call.rows) > 0 && rows > meanRows(call.rows);
    return makesSeveral ? { ...call, rate: rows / meanRows(call.rows) } : { ...call, rate: 1, rows };
  };
  const models = mapValues(costs.models, ({ calls, stepRows, ...cost }) => ({
    ...cost,
    calls: calls?.map(atPeak),
    stepRows: stepRows && mapValues(stepRows, (rows, model): Rows => peakOf(model) ?? rows),
  }));
  const pipelines = mapValues(costs.pipelines, (pipeline) => ({
    ...pipeline,
    steps: pipeline.steps.map((step) => ("model" in step ? atPeak(step) : step)),
  }));
  const stray = Object.keys(peakRows).find((name) => !called.has(name));
  if (stray === undefined) return { ...costs, models, pipelines };
  const fix = called.size > 0 ? suggestName(stray, called) : "Declare the call with `calls`, or in the profile";
  throw new InputError(`Cannot set the rows of "${stray}": nothing in the profile calls it`, fix);
}
