import {
  InputError,
  parseRepository,
  type Repository,
  repositoryFromJson,
  stepNames,
  suggestName,
  toConfigJson,
} from "@tritonsim/core";
import type { TritonClient } from "../client/mod.ts";
import { TritonError } from "../client/mod.ts";

/** Says why a model has no config: it failed, was never loaded, or has another name. */
async function explainAbsence(client: TritonClient, name: string, error: unknown): Promise<never> {
  const absent = error instanceof TritonError && /unknown model|not found|not ready|no available/.test(error.details);
  const index = absent ? await client.repositoryIndex().catch(() => undefined) : undefined;
  if (!index) throw error;
  const entry = index.find((model) => model.name === name);
  const cannot = `Cannot use the model "${name}" at ${client.url}`;
  if (entry) throw new InputError(`${cannot}: ${entry.reason || "it is not loaded"}`, "Load it on the server first");
  throw new InputError(
    `${cannot}: the server has none of that name`,
    suggestName(name, new Set(index.map((model) => model.name))),
  );
}

/**
 * The configs that a server runs for some models and all that they use. A server cannot show BLS calls, so those come
 * from the Python files in `local`, and from `calleesOf`.
 */
export async function servedRepository(
  client: TritonClient,
  names: Iterable<string>,
  local?: Repository,
  calleesOf: (name: string) => string[] = () => [],
): Promise<Repository> {
  const wanted = new Set(names);
  const configs: unknown[] = [];
  for (const name of wanted) {
    const config = await client.modelConfig(name).catch((error: unknown) => explainAbsence(client, name, error));
    configs.push(toConfigJson({ ...config, name }));
    for (const step of config.ensemble_scheduling?.step ?? []) wanted.add(step.model_name);
    for (const callee of [...(local?.models.get(name)?.callees ?? []), ...calleesOf(name)]) {
      if (await client.isModelReady(callee)) wanted.add(callee);
    }
  }
  const sources = repositoryFromJson(configs).sources.map((source) => {
    const model = local?.models.get(source.name);
    return { ...source, python: model?.callees.length ? model.source.python : undefined };
  });
  return parseRepository(sources);
}

/** The part of a repository that requests to some models reach, as far as its configs and Python files show. */
export function usedBy(repository: Repository, entries: Iterable<string>): Repository {
  const names = new Set(entries);
  for (const name of names) {
    const model = repository.models.get(name);
    for (const next of model ? [...stepNames(model), ...model.callees] : []) names.add(next);
  }
  return { ...repository, models: new Map([...repository.models].filter(([name]) => names.has(name))) };
}
