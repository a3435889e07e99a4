/** The kinds of request that a client sends. */
import {
  type ClientLoad,
  type Costs,
  InputError,
  lookUp,
  type Repository,
  type RequestKind,
  suggestName,
} from "@tritonsim/core";
import { soleEntry } from "../server/mod.ts";

/** A kind of request with every field settled. */
export type NamedKind = Required<RequestKind> & { weight: number };

/** A kind of request, with the fields that it leaves out taken from its load. */
export function kindOf(kind: RequestKind & { weight?: number }, load: ClientLoad): NamedKind {
  return {
    model: kind.model ?? load.model ?? "",
    weight: kind.weight ?? 1,
    batchSize: kind.batchSize ?? load.batchSize ?? 1,
    priority: kind.priority ?? load.priority ?? 0,
    timeoutMs: kind.timeoutMs ?? load.timeoutMs ?? 0,
    shape: kind.shape ?? load.shape ?? [],
  };
}

/** Equal for kinds that differ in weight alone. */
export function keyOf({ model, batchSize, priority, timeoutMs, shape }: NamedKind): string {
  return `${batchSize} ${priority} ${timeoutMs} ${shape} ${model}`;
}

/** A load with its entry model settled, and its distinct kinds of request, each with the weight of all that are like it. */
export function requestKinds(repository: Repository, costs: Costs, given: ClientLoad) {
  const listed: RequestKind[] = given.arrivals ?? given.mix ?? [{}];
  const needsEntry = given.model === undefined && listed.some(({ model }) => model === undefined);
  const load = needsEntry ? { ...given, model: soleEntry(repository, costs) } : given;
  const kinds = new Map<string, NamedKind>();
  for (const one of listed) {
    const kind = kindOf(one, load);
    const known = kinds.get(keyOf(kind));
    if (known) known.weight += kind.weight;
    else kinds.set(keyOf(kind), kind);
    if (!repository.models.has(kind.model) && !lookUp(costs.pipelines, kind.model)) {
      const names = [...repository.models.keys(), ...Object.keys(costs.pipelines ?? {})];
      throw new InputError(`Cannot find the model "${kind.model}" in the repository`, suggestName(kind.model, names));
    }
  }
  return { load, kinds: [...kinds.values()] };
}

/** The models that requests of these kinds are sent to. */
export function calledByClients(costs: Costs, kinds: readonly NamedKind[]): string[] {
  return [...new Set(kinds.map(({ model }) => model))].flatMap(
    (name) => lookUp(costs.pipelines, name)?.steps.flatMap((step) => ("model" in step ? step.model : [])) ?? name,
  );
}
