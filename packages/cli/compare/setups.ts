/** From the arguments of `compare` to the set-ups that they name. */
import { statSync } from "node:fs";
import { withFileErrors } from "@tritonsim/core/files";
import { type Inputs, readInputs } from "../scenario/inputs.ts";
import type { ScenarioFlags } from "../scenario/options.ts";

/** The scenario's flags, where `-m` may be repeated, and the variants. */
export interface SetupFlags extends Omit<ScenarioFlags, "model"> {
  model?: string[];
  variant?: string[];
}

/** A set-up, with the flags that give it alone. */
export interface LabelledInputs extends Inputs {
  label: string;
  flags: ScenarioFlags;
}

/** Splits at the semicolons that are not in quotes. */
function settingsIn(variant: string): string[] {
  return (variant.match(/(?:"[^"]*"|[^;])+/g) ?? []).map((setting) => setting.trim()).filter(Boolean);
}

/** Each source with each layout and each variant, the baseline first. */
export function readSetups(
  sources: string[],
  { model, variant = [], set = [], ...shared }: SetupFlags,
): LabelledInputs[] {
  const models = model ?? [undefined];
  // With nothing else to compare, the changes of --set are the question.
  const isBeforeAndAfter = sources.length <= 1 && models.length === 1 && variant.length === 0 && set.length > 0;
  const [common, variants] = isBeforeAndAfter ? [[], [set]] : [set, variant.map(settingsIn)];
  return (sources.length > 0 ? sources : [undefined]).flatMap((source) => {
    const isScenario = source !== undefined && withFileErrors("read", source, () => statSync(source).isFile());
    return models.flatMap((entry) =>
      [[], ...variants].map((settings) => {
        const scenario = isScenario ? source : shared.scenario;
        const flags = { ...shared, scenario, model: entry, set: [...common, ...settings] };
        const inputs = readInputs(isScenario || source === undefined ? [] : [source], flags);
        const parts = [
          sources.length > 1 && ((isScenario && inputs.name) || source),
          models.length > 1 && entry,
          settings.join("; "),
        ];
        return { ...inputs, flags, label: parts.filter(Boolean).join(", ") || "as it is" };
      }),
    );
  });
}
