/** The way that requests take through a set-up's models. */
import { type Costs, clientsOf, lookUp, type Model, type Scenario } from "@tritonsim/core";

/** Work goes from one model to another. Without `from`, it comes from the client. */
export interface Edge {
  from: string | undefined;
  to: string;
  /** Whether `from` waits for the answer, as in a BLS call. */
  isCall: boolean;
}

/** The models that do work, with ensembles replaced by their steps. */
export interface Flow {
  /** Each model lies in a later layer than those that feed it. */
  layers: string[][];
  /** The layers, one after another. */
  order: string[];
  edges: Edge[];
}

/** What a flow follows from. The costs hold the scenario's changes to the calls. */
interface Deployment {
  scenario: Scenario;
  costs: Costs;
  models: Model[];
  entry: string;
}

type Sources = (string | undefined)[];

function edgesOf({ scenario, costs, models: used, entry }: Deployment): Edge[] {
  const models = new Map(used.map((model) => [model.name, model]));
  const edges = new Map<string, Edge>();
  const expanded = new Map<string, Sources>();
  /** Joins a model to what feeds it, and gives the models that its results come from. */
  const enter = (name: string, sources: Sources, isCall = false): Sources => {
    const steps = models.get(name)?.config.ensemble_scheduling?.step;
    for (const from of steps ? [] : sources) edges.set(JSON.stringify([from, name]), { from, to: name, isCall });
    const key = JSON.stringify(steps ? [name, sources] : [name]);
    const known = expanded.get(key);
    if (known) return known;
    if (!steps) {
      expanded.set(key, [name]);
      for (const { model } of lookUp(costs.models, name)?.calls ?? []) enter(model, [name], true);
      return [name];
    }
    const results = new Map<(typeof steps)[number], Sources>();
    const feeders = new Set<(typeof steps)[number]>();
    const resultOf = (step: (typeof steps)[number]): Sources => {
      const done = results.get(step);
      if (done) return done;
      const inputs = new Set(step.input_map.values());
      const before = steps.filter((other) => [...other.output_map.values()].some((tensor) => inputs.has(tensor)));
      for (const other of before) feeders.add(other);
      const result =
        before.length > 0
          ? enter(step.model_name, [...new Set(before.flatMap(resultOf))])
          : enter(step.model_name, sources, isCall);
      results.set(step, result);
      return result;
    };
    steps.forEach(resultOf);
    const last = [...new Set(steps.filter((step) => !feeders.has(step)).flatMap(resultOf))];
    expanded.set(key, last);
    return last;
  };
  const entries = clientsOf(scenario).flatMap(({ arrivals, mix, model = entry }) =>
    (arrivals ?? mix ?? [{}]).map((kind) => kind.model ?? model),
  );
  for (const first of new Set(entries)) {
    const calls = lookUp(costs.pipelines, first)?.steps.flatMap((step) => ("model" in step ? step.model : []));
    for (const name of calls ?? [first]) enter(name, [undefined]);
  }
  return [...edges.values()];
}

/** Lays a set-up's models out in layers. A model that serves two steps appears once, at the first. */
export function flowOf(deployment: Deployment): Flow {
  const depths = new Map<string | undefined, number>([[undefined, -1]]);
  const edges = edgesOf(deployment).filter(({ from, to }) => from !== to);
  for (const name of new Set(edges.map(({ to }) => to))) {
    depths.set(name, 1 + Math.max(...edges.map(({ from, to }) => (to === name ? (depths.get(from) ?? -1) : -1))));
  }
  const layers: string[][] = [];
  for (const [name, depth] of depths) if (name !== undefined) layers[depth] = [...(layers[depth] ?? []), name];
  return { layers, order: layers.flat(), edges };
}
