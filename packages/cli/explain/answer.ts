/** From whatever the user has to an explanation, and to a prediction where there are costs to predict from. */

import { dirname } from "node:path";
import { calibrate } from "@tritonsim/analysis/calibrate";
import {
  disagreements,
  type Explanation,
  explain,
  explainBeside,
  explainPrediction,
  measuredSetup,
  type NextMeasurement,
  saturatingConcurrency,
} from "@tritonsim/analysis/explain";
import { formatPercent, InputError, type Profile, type Repository, type Run, type Scenario } from "@tritonsim/core";
import { readRuns } from "@tritonsim/core/files";
import type { ScenarioFlags } from "../scenario/mod.ts";
import { type Inputs, readInputs, readProfiles, scenarioFrom } from "../scenario/mod.ts";
import { progress, warn } from "../terminal/mod.ts";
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
  /** Where the prediction rests on a profile that was fitted to these runs on the spot: what the fit was told. */
  fittedWith?: ExplainFlags;
}

function hasLoad({ concurrency, requestRate, cameras, arrivals, clients }: Scenario): boolean {
  return [concurrency, requestRate, cameras, arrivals, clients].some((load) => load !== undefined);
}

function fromCosts(paths: string[], flags: ExplainFlags): Answer {
  const inputs = readInputs(paths, flags);
  const { repository, profile, scenario } = inputs;
  if (!hasLoad(scenario)) scenario.concurrency = saturatingConcurrency(repository, profile, scenario);
  const point = predict(inputs);
  const outlook = outlookOf(inputs, point, explainPrediction(repository, profile, scenario, point));
  const explanation = explainPrediction(repository, profile, scenario, point, outlook.changes);
  return { explanation, runs: [], inputs, outlook };
}

/** Fits a profile to the runs, and gives the measurement that would settle what it had to leave open. */
function calibrateHere(runs: Run[], flags: ExplainFlags): { profile: Profile; measure: NextMeasurement[] } {
  const { model, batchSize, hostCores, gpus, call: calls } = flags;
  const shown = progress();
  const onProgress = (share: number) => shown.update(`Calibrating, to predict changes: ${formatPercent(share)}`);
  try {
    const { profile, nextRun } = calibrate(runs, { model, batchSize, hostCores, gpus, calls, onProgress });
    if (!nextRun) return { profile, measure: [] };
    const change = nextRun.settings.length > 0 ? ` with ${nextRun.settings.join(" and ")}` : "";
    const why = `For narrower ranges, a run${change} would settle ${nextRun.reason}`;
    return { profile, measure: [{ why, command: nextRun.command }] };
  } finally {
    shown.done();
  }
}

function withOutlook(
  { explanation: alone, runs }: Answer,
  repository: Repository,
  measured: Scenario,
  profile: Profile,
  flags: ExplainFlags,
): Answer {
  const folders = [...repository.models.values()].map(({ file }) => dirname(dirname(file)));
  const scenario = scenarioFrom(flags, { version: 1, ...measured });
  const place = { repositoryPaths: [...new Set(folders)], profilePaths: flags.profile ?? [], name: undefined };
  const inputs = { repository, unchanged: repository, settings: [], profile, scenario, ...place };
  const outlook = outlookOf(inputs, predict(inputs), alone);
  const explanation = explainBeside(runs, flags, outlook);
  if (!hasLoad(scenarioFrom(flags))) explanation.findings.push(...disagreements(explanation, outlook.point));
  return { explanation, runs, inputs, outlook };
}

function fromMeasurements(runs: Run[], given: ExplainFlags): Answer {
  if (given.set ?? given.scenario ?? given.modelConfigName ?? given.disableAutoCompleteConfig) {
    const reason =
      "Measurements are explained under the configs as they are, so those cannot be changed or chosen here";
    throw new InputError(reason, "Leave the measurements out, and pass the repository with --profile");
  }
  const answer = { explanation: explain(runs, given), runs };
  if (runs.length > 1)
    warn(`Of ${runs.length} runs, the one with the highest load is explained: ${answer.explanation.run}`);
  const { repository, scenario, gpus } = measuredSetup(runs, given);
  const flags = { ...given, gpus: gpus !== undefined && gpus > 1 ? gpus : given.gpus };
  const hasCosts = (flags.profile ?? flags.cost) !== undefined;
  if (!repository && hasCosts) warn("Pass the model repository too: nothing can be predicted without it");
  if (repository && scenario.model === undefined) warn("Name the entry model with -m, so that its configs can be used");
  if (!repository || scenario.model === undefined || !flags.predict) return answer;
  if (hasCosts) {
    const profile = readProfiles(flags.profile);
    return withOutlook(answer, repository, scenario, profile, flags);
  }
  if (!answer.explanation.bottleneck) return answer;
  try {
    const { profile, measure } = calibrateHere(runs, flags);
    const predicted = withOutlook(answer, repository, scenario, profile, flags);
    predicted.explanation.measure.push(...measure);
    return { ...predicted, fittedWith: flags };
  } catch (error) {
    // No prediction was asked for, and the explanation stands without one.
    if (!(error instanceof InputError)) throw error;
    warn(`No change can be predicted. ${error.message}. ${error.fix}`);
    return answer;
  }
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
