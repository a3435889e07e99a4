import { applySettings, findModel, InputError, type Model, type Repository } from "@tritonsim/core";
import type { TritonClient } from "../client/mod.ts";
import { servedRepository } from "./served.ts";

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
  // Loading an ensemble loads its steps from their folders, which would undo their changes if it came later.
  const order = ({ backend }: Model) => (backend === "ensemble" ? 0 : 1);
  const changed = [...after.models.values()]
    .filter(({ name, text }) => text !== findModel(before, name).text)
    .sort((a, b) => order(a) - order(b));
  const reloaded: string[] = [];
  const restore = async (earlier = "") => {
    for (const [index, name] of reloaded.entries()) {
      await client.loadModel(name, { config: findModel(before, name).written }).catch((error: unknown) => {
        if (!(error instanceof InputError)) throw error;
        const reason = `${earlier}The old configs of ${reloaded.slice(index).join(", ")} are not restored. ${error.reason}`;
        throw new InputError(reason, "If the server still runs, reload those models");
      });
    }
  };
  const change = async () => {
    for (const { name, written } of changed) {
      await client.loadModel(name, { config: written });
      reloaded.push(name);
    }
  };
  const result = await change()
    .then(action)
    .catch(async (error: unknown) => {
      await restore(error instanceof Error ? `${error.message}. ` : "");
      throw error;
    });
  await restore();
  return result;
}
