import {
  describeLoad,
  InputError,
  lookUp,
  type Profile,
  parseRepository,
  type Repository,
  type Scenario,
} from "@tritonsim/core";
import { simulate } from "@tritonsim/simulator";
import {
  entriesOf,
  type MeasuredRun,
  type MeasuredServer,
  type MeasureOptions,
  measure,
  servedRepository,
  variableShapes,
  withEntry,
} from "@tritonsim/triton/measure";
import { type ConfigChange, configChanges } from "./config_changes.ts";
import { type Judgement, judge, overallVerdict, type Tolerances, type Verdict } from "./judge.ts";
import { missesOf } from "./slo.ts";
import { slowdownsOf } from "./slowdowns.ts";

/** What to hold a server against. */
export interface VerifyOptions extends Omit<MeasureOptions, "percentile" | "onLevel">, Tolerances {
  profile: Profile;
  scenario: Scenario;
  /** The configs that the server should run. Without it, the prediction is for those that it does run. */
  repository?: Repository | undefined;
  /** A label for reports. Default: the entry model. */
  name?: string | undefined;
  /** Called after each level with the result so far, which is thus not lost if a later level fails. */
  onLevel?: ((verification: Verification) => void) | undefined;
}

/** One load level, predicted and measured. */
export interface VerifiedPoint extends Judgement {
  /** As in `concurrency 4`. */
  load: string;
}

/** One scenario, predicted and measured. */
export interface Verification {
  name: string;
  /** The worst of its points'. */
  verdict: Verdict;
  points: VerifiedPoint[];
  /** How the server's configs differ from the repository's, whether or not it mattered. */
  changes: ConfigChange[];
  warnings: string[];
}

/** The changes since the calibration run that is most like the server's configs. */
function changesSinceCalibration({ runs = [] }: Profile, served: Repository): ConfigChange[] {
  const candidates = runs
    .map(({ configs }) => parseRepository(configs))
    .filter(({ models }) => [...served.models.keys()].some((name) => models.has(name)))
    .map((calibrated) => configChanges(calibrated, served));
  return candidates.sort((a, b) => a.length - b.length)[0] ?? [];
}

/** Predicts each load level of a scenario, measures it, and says whether they agree and, if not, why. */
export async function verify(server: MeasuredServer, options: VerifyOptions): Promise<Verification> {
  const { profile, repository, twoCall } = options;
  const scenario = withEntry(options.scenario, twoCall);
  if (!twoCall && lookUp(profile.pipelines, scenario.model)) {
    throw new InputError(
      `Cannot send to "${scenario.model}": it is a client, not a model`,
      "For single mode, add `twoCall`",
    );
  }
  const calleesOf = (name: string) =>
    (lookUp(scenario.calls, name) ?? lookUp(profile.models, name)?.calls ?? []).map(({ model }) => model);
  const names = [...entriesOf(scenario, twoCall), ...(options.callees ?? [])];
  const served = await servedRepository(server.client, names, repository, calleesOf);
  const entry = served.models.get(scenario.model);
  const [shape] = [...(entry ? variableShapes(entry.config, options).values() : [])].sort(
    (a, b) => b.length - a.length,
  );
  const sized = { ...scenario, shape: scenario.shape ?? shape };
  // Predicted first, so that a profile that does not fit the repository costs no load.
  const prediction = simulate(repository ?? served, profile, sized);
  const changes = repository ? configChanges(repository, served) : [];
  const asServed = changes.length > 0 ? simulate(served, profile, sized) : undefined;
  const sinceCalibration = changesSinceCalibration(profile, served);

  const conclude = (run: MeasuredRun): Verification => {
    const points = run.points.flatMap((measured, index): VerifiedPoint[] => {
      const [predicted, forServed] = [prediction.points[index], asServed?.points[index]];
      if (!predicted) return [];
      const slowdowns = slowdownsOf(measured, measured.entry && scenario.model, forServed ?? predicted, profile);
      const drift = forServed && { changes, predicted: forServed };
      return [
        {
          load: describeLoad(measured),
          ...judge({ measured, predicted, drift, sinceCalibration, slowdowns }, options),
        },
      ];
    });
    const sloWarnings = scenario.slo ? missesOf(run, scenario.slo) : [];
    const warnings = [...prediction.warnings, ...run.warnings, ...sloWarnings];
    return { name: options.name ?? scenario.model, verdict: overallVerdict(points), points, changes, warnings };
  };
  const onLevel = (run: MeasuredRun) => options.onLevel?.(conclude(run));
  return conclude(await measure(server, scenario, { ...options, callees: [...served.models.keys()], onLevel }));
}
