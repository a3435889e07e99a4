/** What a scenario means for a repository and a profile: the costs in force, and the models that it uses. */
import {
  type Costs,
  InputError,
  lookUp,
  type Model,
  type ModelCost,
  overrideCosts,
  type Repository,
  type RequestKind,
  type Scenario,
  suggestName,
} from "@tritonsim/core";
import type { NamedKind } from "./entries.ts";
import { reachedModels, soleEntry } from "./graph.ts";

/** An exact time: nothing else about the model may add to it or stretch it. */
const EXACT: ModelCost = {
  input: 0,
  output: 0,
  deviceShare: 0,
  cores: 0,
  responseMs: 0,
  inputsConsumed: 1,
  onCpu: undefined,
  measuredOn: undefined,
};

/** The profile's costs with all that the scenario says about them laid on top. */
export function effectiveCosts(profile: Costs, scenario: Scenario): Costs {
  const exact = Object.entries(scenario.costs ?? {}).map(([name, infer]) => [name, { ...EXACT, infer }] as const);
  const calls = Object.entries(scenario.calls ?? {}).map(([name, list]) => [name, { calls: list }] as const);
  const layers = [scenario.overrides, { models: Object.fromEntries(exact) }, { models: Object.fromEntries(calls) }];
  return [...layers, { host: scenario.host }].reduce<Costs>(overrideCosts, profile);
}

/** The kinds of request in a scenario, one for each scripted arrival, each with its model settled. */
export function requestKinds(repository: Repository, costs: Costs, scenario: Scenario): NamedKind[] {
  let entry = scenario.model;
  const kinds: (RequestKind & { weight?: number })[] = scenario.arrivals ?? scenario.mix ?? [{}];
  return kinds.map((kind) => {
    if (kind.model === undefined) entry ??= soleEntry(repository, costs);
    const model = kind.model ?? entry ?? "";
    if (!repository.models.has(model) && !lookUp(costs.pipelines, model)) {
      const names = [...repository.models.keys(), ...Object.keys(costs.pipelines ?? {})];
      throw new InputError(`Cannot find the model "${model}" in the repository`, suggestName(model, names));
    }
    return {
      model,
      weight: kind.weight,
      batchSize: kind.batchSize ?? scenario.batchSize,
      priority: kind.priority ?? scenario.priority,
      timeoutMs: kind.timeoutMs ?? scenario.timeoutMs,
      shape: kind.shape ?? scenario.shape,
    };
  });
}

/** The models that clients send requests to. */
export function calledByClients(costs: Costs, kinds: readonly NamedKind[]): string[] {
  return [...new Set(kinds.map(({ model }) => model))].flatMap(
    (name) => lookUp(costs.pipelines, name)?.steps.flatMap((step) => ("model" in step ? step.model : [])) ?? name,
  );
}

/** The models that a scenario's requests reach, callees first. */
export function usedModels(repository: Repository, profile: Costs, scenario: Scenario): Model[] {
  const costs = effectiveCosts(profile, scenario);
  return reachedModels(repository, costs, calledByClients(costs, requestKinds(repository, costs, scenario)));
}
