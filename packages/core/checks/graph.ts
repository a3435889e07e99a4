import type { EnsembleStep, ModelConfig } from "../config/mod.ts";
import { InputError } from "../errors.ts";
import type { Model, Repository } from "../repository/mod.ts";

/** The most models that one model may use, at any depth, with itself counted. */
export const MAX_REACHED = 500;

/** The steps of a config: none unless it is an ensemble's. */
export function stepsOf(config: ModelConfig): EnsembleStep[] {
  return config.ensemble_scheduling?.step ?? [];
}

/** The names of the models of a model's steps. */
export function stepNames(model: Model | undefined): string[] {
  return model ? stepsOf(model.config).map((step) => step.model_name) : [];
}

/** The models that a model reaches, itself first and the nearest next. */
export function reachable({ models }: Repository, start: Model, next: (model: Model) => string[]): Model[] {
  const found = new Set([start]);
  for (const model of found) {
    for (const other of next(model).flatMap((name) => models.get(name) ?? [])) found.add(other);
    if (found.size > MAX_REACHED) {
      const reason = `Cannot follow a pipeline of more than the limit of ${MAX_REACHED} models`;
      throw new InputError(reason, "Split the pipeline", { file: start.file, line: 1 });
    }
  }
  return [...found];
}

/** The shortest way from a name back to itself, with that name at both ends, if there is one. */
export function cycleThrough(start: string, next: (name: string) => Iterable<string>): string[] | undefined {
  const cameFrom = new Map<string, string>();
  const queue = [start];
  for (const name of queue) {
    for (const following of next(name)) {
      if (following === start) {
        const way = [start];
        for (let at: string | undefined = name; at !== undefined; at = cameFrom.get(at)) way.push(at);
        return way.reverse();
      }
      if (cameFrom.has(following)) continue;
      cameFrom.set(following, name);
      queue.push(following);
    }
  }
  return undefined;
}

/** Writes a way through a graph, cut short if it is long. */
export function wayText(names: string[]): string {
  return (names.length > 8 ? [...names.slice(0, 6), "...", ...names.slice(-1)] : names).join(" -> ");
}

/** The steps that can run from the ensemble's inputs, with their indices, each after those that feed it. */
export function stepsInOrder(config: ModelConfig): { step: EnsembleStep; index: number }[] {
  const ready = new Set(config.input.map(({ name }) => name));
  const readers = new Map<string, { step: EnsembleStep; index: number; lacks: number }[]>();
  for (const [index, step] of stepsOf(config).entries()) {
    const tensors = new Set(step.input_map.values());
    const waiting = { step, index, lacks: tensors.size };
    for (const tensor of tensors) {
      if (!readers.has(tensor)) readers.set(tensor, []);
      readers.get(tensor)?.push(waiting);
    }
  }
  const order = [];
  for (const tensor of ready) {
    for (const reader of readers.get(tensor) ?? []) {
      if (--reader.lacks > 0) continue;
      order.push(reader);
      for (const output of reader.step.output_map.values()) ready.add(output);
    }
  }
  return order;
}

/** The path of a step, or of something in it. */
export function stepPath(index: number, ...rest: string[]): (string | number)[] {
  return ["ensemble_scheduling", "step", index, ...rest];
}
