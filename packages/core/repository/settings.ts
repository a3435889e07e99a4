import { type ConfigEdit, editConfig } from "../config/mod.ts";
import { InputError } from "../errors.ts";
import { quoted } from "../format.ts";
import { type Model, parseModel } from "./model.ts";
import { findModel, type Repository } from "./repository.ts";

function parseSetting(repository: Repository, setting: string): { model: Model; edit: ConfigEdit } {
  const equals = setting.indexOf("=", setting.indexOf("."));
  let dot = setting.lastIndexOf(".", equals);
  if (equals < 0 || dot <= 0) {
    const fix = "Write MODEL.field=value, as in detector.instance_group.count=2";
    throw new InputError(`Cannot read the setting ${quoted(setting)}`, fix);
  }
  // A model's name may hold dots, so the longest name that fits wins.
  while (dot > setting.indexOf(".") && !repository.models.has(setting.slice(0, dot)))
    dot = setting.lastIndexOf(".", dot - 1);
  const value = setting.slice(equals + 1);
  const edit = { path: setting.slice(dot + 1, equals).trim(), value: value.trim() === "none" ? undefined : value };
  return { model: findModel(repository, setting.slice(0, dot)), edit };
}

/**
 * A copy of the repository with changes to its configs. Each changed model's `text` keeps its comments and layout, and
 * the other models are shared. Whether Triton would load the result is for `requireLoadable` to say.
 *
 * @param settings Each as `MODEL.field.path=value`, with a value in the text format, or `none` to remove the field.
 *
 * @example
 * ```ts
 * import { applySettings, parseRepository } from "tritonsim";
 * import assert from "node:assert";
 *
 * const changed = applySettings(parseRepository({ m: 'backend: "python"\n' }), ["m.instance_group.count=2"]);
 * assert.equal(changed.models.get("m")?.text, 'backend: "python"\ninstance_group [ { count: 2 } ]\n');
 * ```
 */
export function applySettings(repository: Repository, settings: readonly string[]): Repository {
  const changes = new Map<Model, { text: string; rescan: boolean }>();
  for (const setting of settings) {
    const { model, edit } = parseSetting(repository, setting);
    const { text, rescan } = changes.get(model) ?? { text: model.text, rescan: false };
    try {
      changes.set(model, { text: editConfig(text, [edit]), rescan: rescan || edit.path.startsWith("parameters") });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (error.place.line) throw new InputError(error.reason, error.fix, { ...error.place, file: model.file });
      throw new InputError(`In the setting ${quoted(setting)}: ${error.reason}`, error.fix);
    }
  }
  const models = new Map(repository.models);
  const sources = [...repository.sources];
  for (const [model, { text, rescan }] of changes) {
    const source = { ...model.source, text };
    sources[sources.indexOf(model.source)] = source;
    models.set(model.name, parseModel(source, new Set(rescan ? models.keys() : []), rescan ? undefined : model.python));
  }
  return { models, sources };
}
