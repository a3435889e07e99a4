import { formatConfig, fromConfigJson } from "../config/mod.ts";
import { InputError } from "../errors.ts";
import { quoted } from "../format.ts";
import { suggestName } from "../suggest.ts";
import { existingVersions } from "./layout.ts";
import { type Model, parseModel } from "./model.ts";
import type { ModelSource } from "./source.ts";

/** The most models in a repository. */
export const MAX_MODELS = 5000;

/** The models that one server loads. It is plain data, which `structuredClone` can copy. */
export interface Repository {
  models: ReadonlyMap<string, Model>;
  /** What the models were read from, as JSON: `parseRepository(sources)` gives this repository again. */
  sources: readonly ModelSource[];
}

/** Refuses a repository of more than {@link MAX_MODELS} models. */
export function checkModelCount(count: number, file?: string): void {
  if (count <= MAX_MODELS) return;
  const fix = "Check that this is the model repository, or split it";
  throw new InputError(`Cannot read ${count} models: the limit is ${MAX_MODELS}`, fix, { file });
}

/** Whether a folder holds a model. One with neither a config nor a version, such as `.git`, does not. */
export function isModel({ text, entries, unreadable }: ModelSource): boolean {
  return (
    text !== undefined || entries === undefined || unreadable !== undefined || existingVersions(entries).length > 0
  );
}

/**
 * Reads models from memory. A broken config does not stop it: see `checkRepository` and `requireLoadable`.
 *
 * @param input The models' sources, or just their configs' text by name.
 *
 * @example
 * ```ts
 * import { parseRepository } from "tritonsim";
 * import assert from "node:assert";
 *
 * const { models } = parseRepository({ detector: 'platform: "tensorrt_plan" max_batch_size: 8' });
 * assert.deepEqual(models.get("detector")?.config.dynamic_batching?.preferred_batch_size, [8]);
 * ```
 */
export function parseRepository(input: readonly ModelSource[] | Readonly<Record<string, string>>): Repository {
  const sources = Object.entries<ModelSource | string>(input).map(([name, item]) =>
    typeof item === "string" ? { name, text: item } : item,
  );
  checkModelCount(sources.length);
  const names = new Set(sources.map(({ name }) => name));
  const models = new Map<string, Model>();
  for (const source of sources) {
    if (isModel(source) && !models.has(source.name)) models.set(source.name, parseModel(source, names));
  }
  return { models, sources };
}

/** Reads models from their configs in JSON form, as a live server gives them. Nothing more is assumed of the backends. */
export function repositoryFromJson(configs: readonly unknown[]): Repository {
  const sources = configs.map((json) => {
    const config = fromConfigJson(json);
    // The server wrote this default out. Left so, it would not follow a later change of max_batch_size.
    for (const batcher of [config.dynamic_batching, config.sequence_batching?.oldest]) {
      if (batcher?.preferred_batch_size.join() === String(config.max_batch_size)) batcher.preferred_batch_size = [];
    }
    return { name: config.name, text: formatConfig(config), autoComplete: false };
  });
  return parseRepository(sources);
}

/** The model of that name, or an {@link InputError} that suggests the nearest. */
export function findModel({ models }: Repository, name: string): Model {
  const model = models.get(name);
  if (model) return model;
  throw new InputError(`Cannot find the model ${quoted(name)} in the repository`, suggestName(name, models.keys()));
}
