import { applySettings, type ModelConfig, type Repository } from "@tritonsim/core";
import type { TritonClient } from "../client/client.ts";
import { servedRepository } from "./served.ts";

/** Loading an ensemble loads its steps from their folders, which would undo their changes if it came later. */
async function loadAll(client: TritonClient, configs: ModelConfig[]): Promise<void> {
  const order = (config: ModelConfig) => (config.ensemble_scheduling ? 0 : 1);
  for (const config of configs.toSorted((a, b) => order(a) - order(b))) await client.loadModel(config.name, { config });
}

/** The loaded models that a setting may be about. A model's name may hold dots. */
async function namedModels(client: TritonClient, settings: readonly string[]): Promise<Repository> {
  const ready = (await client.repositoryIndex()).filter(({ state }) => state === "READY").map(({ name }) => name);
  const named = settings.map((setting) => ready.filter((name) => setting.startsWith(`${name}.`)));
  // With all of them at hand, a mistyped name gets a suggestion.
  return servedRepository(client, named.some((names) => names.length === 0) ? ready : named.flat());
}

/**
 * Reloads models with changed configs, does something, and then loads the configs that they had before, whatever
 * happened. The server needs `--model-control-mode=explicit`.
 *
 * @param settings Each as `MODEL.field=value`.
 */
export async function withSettings<T>(
  client: TritonClient,
  settings: readonly string[],
  action: () => Promise<T>,
): Promise<T> {
  if (settings.length === 0) return action();
  const before = await namedModels(client, settings);
  const after = applySettings(before, settings);
  const changed = [...after.models.values()].filter(({ name, text }) => text !== before.models.get(name)?.text);
  const restore = () =>
    loadAll(
      client,
      changed.flatMap(({ name }) => before.models.get(name)?.written ?? []),
    );
  const result = await loadAll(
    client,
    changed.map(({ written }) => written),
  )
    .then(action)
    .catch(async (error: unknown) => {
      // If the server is gone, the first error says so better.
      await restore().catch(() => undefined);
      throw error;
    });
  await restore();
  return result;
}
