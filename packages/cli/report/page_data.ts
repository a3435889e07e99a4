/** The part of a report that goes into its page. */
import {
  applySettings,
  formatConfig,
  type Model,
  type ModelSource,
  type Profile,
  parseRepository,
  type Scenario,
} from "@tritonsim/core";
import { usedModels } from "@tritonsim/simulator";
import type { Measurement, Report, Setup } from "./report.ts";

/** A set-up as JSON, with all that is needed to simulate it and to write its command. */
export interface PageSetup {
  label: string;
  sources: ModelSource[];
  settings: string[];
  profile: Profile;
  scenario: Scenario;
  measured: Measurement[];
  /** The words of the command that name its files and say how to read them. */
  fileWords: string[];
}

/** A report as JSON. */
export interface PageData extends Omit<Report, "setups"> {
  setups: PageSetup[];
}

/** Python that a scan reads as it read the model's own, which stays out of the page. */
function standInPython({ callees, python }: Model): string {
  return [
    ...callees.map((name) => `InferenceRequest(model_name=${JSON.stringify(name)})`),
    python.completesConfig ? "def auto_complete_config(config):" : "",
    python.setsBatcher ? "  config.set_dynamic_batching()" : "",
  ].join("\n");
}

/** A config without its comments and parameters, which may hold paths or keys and change no prediction. */
function bareConfig({ written }: Model): string {
  return formatConfig({
    ...written,
    parameters: new Map(),
    model_repository_agents: undefined,
  });
}

function bareSource(model: Model): ModelSource {
  const { name, text, entries, autoComplete } = model.source;
  const python = [{ file: "model.py", text: standInPython(model) }];
  return { name, text: text && bareConfig(model), entries, autoComplete, python };
}

function bareMeasurement({ concurrency, requestRate, cameras, throughput, latencyMs }: Measurement): Measurement {
  return { concurrency, requestRate, cameras, throughput, latencyMs };
}

/** The points of the profile's runs that had the same entry model, batch size and configs. */
function measuredAlike(models: Model[], profile: Profile, scenario: Scenario, entry: string): Measurement[] {
  return (profile.runs ?? []).flatMap((run) => {
    if (run.model !== entry || (run.batchSize ?? 1) !== (scenario.batchSize ?? 1)) return [];
    const measured = parseRepository(run.configs).models;
    const isAlike = (model: Model) => {
      const other = measured.get(model.name);
      return other !== undefined && bareConfig(other) === bareConfig(model);
    };
    return models.every(isAlike) ? run.points : [];
  });
}

function pageSetup(setup: Setup, shorten: (text: string) => string): PageSetup {
  const { unchanged, settings, scenario, profilePaths, flags = {} } = setup;
  const { runs, description, $schema, ...profile } = setup.profile;
  const models = usedModels(applySettings(unchanged, settings), profile, scenario);
  const entry = scenario.model ?? models.at(-1)?.name ?? "";
  const option = (flag: string, value: string | undefined) => (value === undefined ? [] : [flag, shorten(value)]);
  return {
    label: shorten(setup.label ?? entry),
    sources: [...unchanged.models.values()].map(bareSource),
    settings: settings.map(shorten),
    profile: {
      ...profile,
      uncertainty: profile.uncertainty && {
        ...profile.uncertainty,
        alternatives: profile.uncertainty.alternatives?.map((other) => ({ ...other, reason: shorten(other.reason) })),
      },
    },
    scenario,
    measured: (setup.measured ?? measuredAlike(models, setup.profile, scenario, entry)).map(bareMeasurement),
    fileWords: [
      ...setup.repositoryPaths.map((path) => shorten(path).replace(/^-/, "./-")),
      ...profilePaths.flatMap((path) => option("--profile", path)),
      ...option("--arrivals", flags.arrivals),
      ...option("--model-config-name", flags.modelConfigName),
      ...(flags.disableAutoCompleteConfig ? ["--disable-auto-complete-config"] : []),
    ],
  };
}

/** Takes from a report what its page needs. `shorten` is applied to every text that may hold a path. */
export function pageData({ setups = [], measured, ...texts }: Report, shorten: (text: string) => string): PageData {
  const shortened: typeof texts = JSON.parse(
    JSON.stringify(texts, (_, value: unknown) => (typeof value === "string" ? shorten(value) : value)),
  );
  return {
    ...shortened,
    measured: measured?.map(({ label, points }) => ({ label: shorten(label), points: points.map(bareMeasurement) })),
    setups: setups.map((setup) => pageSetup(setup, shorten)),
  };
}
