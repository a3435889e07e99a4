/** From whatever the user has to an explanation, and to a prediction where there are costs to predict from. */
import { dirname } from "node:path";
import { InputError, type Profile, type Run } from "@tritonsim/core";
import { readProfile, readRuns } from "@tritonsim/core/files";
import {
  disagreements,
  type Explanation,
  explain,
  explainPrediction,
  measuredSetup,
  saturatingConcurrency,
} from "@tritonsim/simulator/explain";
import { type Inputs, readInputs, scenarioFrom } from "../scenario/inputs.ts";
import type { ScenarioFlags } from "../scenario/options.ts";
import { warn } from "../terminal/output.ts";
import { type Outlook, outlookOf, predict } from "./outlook.ts";

export interface ExplainFlags extends ScenarioFlags {
  /** False under `--no-predict`. */
  predict: boolean;
}

export interface Answer {
  explanation: Explanation;
  runs: Run[];
  /** What was simulated, if anything. */
  inputs?: Inputs;
  outlook?: Outlook;
}

function hasLoad({ concurrency, requestRate, cameras, arrivals }: Inputs["scenario"]): boolean {
  return [concurrency, requestRate, cameras, arrivals].some((load) => load !== undefined);
}

function fromCosts(paths: string[], flags: ExplainFlags): Answer {
  const inputs = readInputs(paths, flags);
  const { repository, profile, scenario } = inputs;
  if (!hasLoad(scenario)) scenario.concurrency = saturatingConcurrency(repository, profile, scenario);
  const point = predict(inputs);
  const explanation = explainPrediction(repository, profile, scenario, point);
  return { explanation, runs: [], inputs, outlook: outlookOf(inputs, point, explanation) };
}

function profileFor(flags: ExplainFlags): Profile | undefined {
  if (flags.profile !== undefined) return readProfile(flags.profile);
  if (flags.cost) return { version: 1 };
  return undefined;
}

function fromMeasurements(runs: Run[], flags: ExplainFlags): Answer {
  if (flags.set ?? flags.scenario ?? flags.modelConfigName ?? flags.disableAutoCompleteConfig) {
    const reason =
      "Measurements are explained under the configs as they are, so those cannot be changed or chosen here";
    throw new InputError(reason, "Leave the measurements out, and pass the repository with --profile");
  }
  const explanation = explain(runs, flags);
  if (runs.length > 1) warn(`Of ${runs.length} runs, the one with the highest load is explained`);
  const { repository, scenario: measured } = measuredSetup(runs);
  if (!repository && (flags.profile ?? flags.cost))
    warn("Pass the model repository too: nothing can be predicted without it");
  if (repository && measured.model === undefined) warn("Name the entry model with -m, so that its configs can be used");
  const profile = repository && measured.model !== undefined && flags.predict ? profileFor(flags) : undefined;
  if (!repository || !profile) return { explanation, runs };

  const folders = [...repository.models.values()].map(({ file }) => dirname(dirname(file)));
  const scenario = scenarioFrom(flags, { version: 1, ...measured });
  const place = { repositoryPaths: [...new Set(folders)], profilePath: flags.profile, name: undefined };
  const inputs = { repository, unchanged: repository, settings: [], profile, scenario, ...place };
  const outlook = outlookOf(inputs, predict(inputs), explanation);
  if (!hasLoad(scenarioFrom(flags))) explanation.findings.push(...disagreements(explanation, outlook.point));
  return { explanation, runs, inputs, outlook };
}

/** Reads the paths and explains them. */
export function answerFor(paths: string[], flags: ExplainFlags): Answer {
  if (paths.length === 0 && flags.scenario === undefined) {
    throw new InputError(
      "Nothing was given to explain",
      "Name measurement files or a run folder, or - for standard input",
    );
  }
  const runs = readRuns(paths, { model: flags.model, batchSize: flags.batchSize });
  for (const warning of new Set(runs.flatMap((run) => run.warnings))) warn(warning);
  const onlyConfigs = runs.every((run) => run.repository && run.points.length + run.totals.size === 0 && !run.engine);
  const hasCosts = (flags.profile ?? flags.cost ?? flags.scenario) !== undefined;
  return onlyConfigs && hasCosts ? fromCosts(paths, flags) : fromMeasurements(runs, flags);
}
