/** From the arguments of `compare` to the set-ups that they name. */
import { statSync } from "node:fs";
import { applySettings, InputError } from "@tritonsim/core";
import { withFileErrors } from "@tritonsim/core/files";
import type { ScenarioFlags } from "../scenario/mod.ts";
import { type Inputs, type PartialInputs, readInputs, readPartialInputs, withRepository } from "../scenario/mod.ts";

/** The scenario's flags, where `-m` may be repeated, and the variants. */
export interface SetupFlags extends Omit<ScenarioFlags, "model"> {
  model?: string[];
  variant?: string[];
}

/** A set-up, with the flags that its page needs. */
export interface LabelledInputs extends Inputs {
  label: string;
  flags: ScenarioFlags;
}

/** Splits at the semicolons that are not in quotes. */
function settingsIn(variant: string): string[] {
  return (variant.match(/(?:"[^"]*"|[^;])+/g) ?? []).map((setting) => setting.trim()).filter(Boolean);
}

/** The inputs of each source. The files that repositories share are read once, since any of them may be a pipe. */
function readSources(sources: string[], flags: ScenarioFlags): { label: string; inputs: Inputs }[] {
  if (sources.length === 0) return [{ label: "", inputs: readInputs([], flags) }];
  const files = sources.filter((source) => withFileErrors("read", source, () => statSync(source).isFile()));
  if (flags.scenario !== undefined && files.length === sources.length) {
    const fix = "Leave out --scenario, or name that file beside the others";
    throw new InputError("Cannot use --scenario: each set-up is a scenario file of its own", fix);
  }
  let shared: PartialInputs | undefined;
  return sources.map((source) => {
    if (files.includes(source)) {
      const inputs = readInputs([], { ...flags, scenario: source });
      return { label: inputs.name || source, inputs };
    }
    shared ??= readPartialInputs([], flags);
    return { label: source, inputs: withRepository({ ...shared, repositoryPaths: [source] }, flags) };
  });
}

/** Each source with each layout and each variant, the baseline first. */
export function readSetups(
  sources: string[],
  { model, variant = [], set = [], ...flags }: SetupFlags,
): LabelledInputs[] {
  const models = model ?? [undefined];
  // With nothing else to compare, the changes of --set are the question.
  const isBeforeAndAfter = sources.length <= 1 && models.length === 1 && variant.length === 0 && set.length > 0;
  const [common, variants] = isBeforeAndAfter ? [[], [set]] : [set, variant.map(settingsIn)];
  return readSources(sources, { ...flags, set: common }).flatMap(({ label, inputs }) =>
    models.flatMap((entry) =>
      [[], ...variants].map((changes) => {
        const parts = [sources.length > 1 && label, models.length > 1 && entry, changes.join("; ")];
        return {
          ...inputs,
          repository: applySettings(inputs.repository, changes),
          settings: [...inputs.settings, ...changes],
          scenario: entry === undefined ? inputs.scenario : { ...inputs.scenario, model: entry },
          flags,
          label: parts.filter(Boolean).join(", ") || "as it is",
        };
      }),
    ),
  );
}
