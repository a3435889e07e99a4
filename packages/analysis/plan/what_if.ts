/** Other costs than the study's, as fields of a scenario. */
import {
  type Costs,
  type Curve,
  curveFunction,
  InputError,
  type ModelCost,
  overrideCosts,
  type Phase,
  phaseDetail,
  type Rows,
  type Scenario,
  suggestName,
} from "@tritonsim/core";
import { effectiveCosts } from "@tritonsim/simulator";
import type { Study } from "./evaluate.ts";

/** The costs in force under some fields in place of the study's. */
export function costsUnder({ profile, scenario }: Study, changes: Scenario): Costs {
  const { host, overheads, models, pipelines } = effectiveCosts(profile, { ...scenario, ...changes });
  return { host, overheads, models, pipelines };
}

/** The fields that lay `changes` over `costs`, and put the result in force whatever else the scenario says of costs. */
export function asScenario(costs: Costs, changes: Costs): Scenario {
  const overrides = overrideCosts(costs, changes);
  return { overrides, host: overrides.host, costs: undefined, calls: undefined };
}

function mapValues<T>(record: Record<string, T> | undefined, change: (value: T, key: string) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(record ?? {}).map(([key, value]) => [key, change(value, key)]));
}

/** Costs in which each of these models gets so many rows for an item. All else about its calls stays. */
export function withRows({ models, pipelines }: Costs, rows: ReadonlyMap<string, number>): Costs {
  const targets = new Set<string>();
  const rowsOf = <T extends Rows | undefined>(model: string, present: T): T | number => {
    targets.add(model);
    return rows.get(model) ?? present;
  };
  const changed = {
    models: mapValues(models, (cost) => ({
      ...cost,
      calls: cost.calls?.map((call) => ({ ...call, rows: rowsOf(call.model, call.rows) })),
      stepRows: mapValues(cost.stepRows, (present, model) => rowsOf<Rows>(model, present)),
    })),
    pipelines: mapValues(pipelines, (pipeline) => ({
      ...pipeline,
      steps: pipeline.steps.map((step) => ("model" in step ? { ...step, rows: rowsOf(step.model, step.rows) } : step)),
    })),
  };
  const stray = [...rows.keys()].find((name) => !targets.has(name));
  if (stray === undefined) return changed;
  const fix = targets.size > 0 ? suggestName(stray, targets) : "Declare the call with `calls`, or in the profile";
  throw new InputError(`Cannot set the rows of "${stray}": nothing in the profile calls it`, fix);
}

function scaledCurve(curve: Curve, factor: number): Curve {
  if (typeof curve === "object") return mapValues(curve, (ms) => factor * ms);
  // A table goes on past its ends, so two points stand for a line.
  return { 1: factor * curveFunction(curve)(1), 2: factor * curveFunction(curve)(2) };
}

/** A model's cost with all of its own work taking longer. */
export function slowed(cost: ModelCost, factor: number): ModelCost {
  const scaled = (phase: Phase | undefined) => {
    const detail = phaseDetail(phase);
    return { ...detail, ms: scaledCurve(detail.ms, factor) };
  };
  const phases = ({ input, infer, output }: ModelCost) => ({
    input: scaled(input),
    infer: scaled(infer),
    output: scaled(output),
  });
  return {
    ...phases(cost),
    onCpu: cost.onCpu && phases(cost.onCpu),
    calls: cost.calls?.map(({ callMs = 0, rowMs = 0, ...call }) => ({
      ...call,
      callMs: factor * callMs,
      rowMs: factor * rowMs,
    })),
  };
}
