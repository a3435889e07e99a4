import { type Costs, findModel, InputError, lookUp, type Model, type Repository, stepNames } from "@tritonsim/core";

/** The deepest chain of ensembles and calls. */
export const MAX_CALL_DEPTH = 32;

/** Backends whose cost depends on in-flight batching and a KV cache. */
const LLM_BACKENDS = new Set(["vllm", "tensorrtllm"]);

/** The models that a model's steps, or its calls in `costs`, name. */
export function directlyUsed(model: Model, costs: Costs): string[] {
  if (model.config.ensemble_scheduling) return stepNames(model);
  return lookUp(costs.models, model.name)?.calls?.map((call) => call.model) ?? [];
}

/** The models that requests to `entries` reach, callees first. It refuses a cycle. */
export function reachedModels(repository: Repository, costs: Costs, entries: Iterable<string>): Model[] {
  const depths = new Map<Model, number>();
  const visit = (name: string, path: string[]): number => {
    if (path.includes(name)) {
      const cycle = [...path.slice(path.indexOf(name)), name].join(" -> ");
      throw new InputError(`Cannot simulate a cycle of calls: ${cycle}`, "Remove one of these calls");
    }
    const model = findModel(repository, name);
    let depth = depths.get(model) ?? 1;
    if (!depths.has(model) && path.length < MAX_CALL_DEPTH) {
      for (const used of directlyUsed(model, costs)) depth = Math.max(depth, 1 + visit(used, [...path, name]));
      depths.set(model, depth);
    }
    if (path.length + depth <= MAX_CALL_DEPTH) return depth;
    const reason = `Cannot simulate "${path[0]}": its ensembles and calls nest more than ${MAX_CALL_DEPTH} deep`;
    throw new InputError(reason, "Flatten the pipeline, or simulate a part of it with `model`");
  };
  for (const name of entries) visit(name, []);
  return [...depths.keys()];
}

/** The one model that no ensemble, call or Python file names. */
export function soleEntry(repository: Repository, costs: Costs = {}): string {
  const models = [...repository.models.values()];
  const used = new Set(
    models.flatMap((model) => [...directlyUsed(model, costs), ...model.callees].filter((name) => name !== model.name)),
  );
  const roots = models.map(({ name }) => name).filter((name) => !used.has(name));
  if (roots.length === 1 && roots[0] !== undefined) return roots[0];
  const choices = [...(roots.length > 0 ? roots : repository.models.keys()), ...Object.keys(costs.pipelines ?? {})];
  const list = choices.slice(0, 12).join(", ") + (choices.length > 12 ? ", ..." : "");
  throw new InputError("Cannot tell which model gets the requests", `Name it with \`model\`: ${list}`);
}

/** The feature that keeps a model from being simulated, if it has one. */
export function unsimulatedFeature({ backend, config }: Model): string | undefined {
  if (LLM_BACKENDS.has(backend)) return `in-flight batching (the ${backend} backend)`;
  if (config.sequence_batching?.iterative_sequence) return "iterative sequences";
  if (config.model_transaction_policy?.decoupled) return "decoupled streams";
  return undefined;
}

/** The GPUs that a host needs for a model's instances. */
export function gpusNeeded({ config }: Model): number {
  const named = config.instance_group.flatMap(({ kind, gpus }) =>
    gpus.length === 0 && kind === "KIND_GPU" ? 0 : gpus,
  );
  return named.reduce((most, gpu) => Math.max(most, gpu + 1), 0);
}
