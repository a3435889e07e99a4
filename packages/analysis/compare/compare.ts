import { describeLoad, formatNumber, formatPercent, InputError, type Scenario } from "@tritonsim/core";
import type { ClientFigures, Point, Prediction } from "@tritonsim/simulator";
import {
  clientsAt,
  flipWarnings,
  hasSlo,
  memoryViolations,
  simulate,
  TRAFFIC,
  untoldTraffic,
  violationsAt,
} from "@tritonsim/simulator";
import type { Study } from "../plan/mod.ts";
import { type Cause, causesOf } from "./causes.ts";

/** The most set-ups in one comparison. */
export const MAX_SETUPS = 64;

/** A rise in the share of dropped requests that counts as a regression. */
const MORE_DROPPED = 0.01;

/** A repository, its costs and a load, under a name. */
export interface Setup extends Study {
  label: string;
}

/** One set-up's prediction, and how it fares at the gates. */
export interface SetupResult extends Prediction {
  label: string;
  /** Why it fails a gate. The baseline is not held to them, unless it is alone. */
  failures: string[];
  /** The config lines behind the failures. */
  causes: Cause[];
}

/** Set-ups side by side. */
export interface Comparison {
  /** Inconclusive if nothing failed, but a regression could not be looked for. */
  verdict: "passed" | "failed" | "inconclusive";
  /** The baseline first. One that cannot be simulated has no points. */
  setups: SetupResult[];
  warnings: string[];
}

function loadKey(point: Point): string {
  return point.clients?.map((client) => `${client.model} ${describeLoad(client)}`).join() ?? describeLoad(point);
}

/** The baseline's point under the same load. */
export function matchingPoint(baseline: Prediction | undefined, point: Point): Point | undefined {
  return baseline?.points.find((other) => loadKey(other) === loadKey(point));
}

function regressions(before: ClientFigures, after: ClientFigures, allowed: number): string[] {
  if (after.overloaded && !before.overloaded) return ["it is overloaded, and the baseline is not"];
  const moved = (what: string, from: number, to: number, unit: string) =>
    `${what} from ${formatNumber(from)} to ${formatNumber(to)}${unit}, more than ${formatPercent(allowed, 1)}`;
  const found = (["p50", "p99"] as const)
    .filter((figure) => after.latencyMs[figure] > (1 + allowed) * before.latencyMs[figure])
    .map((figure) => moved(`${figure} latency rises`, before.latencyMs[figure], after.latencyMs[figure], " ms"));
  if (after.throughput < (1 - allowed) * before.throughput)
    found.push(moved("throughput falls", before.throughput, after.throughput, "/s"));
  if (after.droppedShare > before.droppedShare + MORE_DROPPED)
    found.push(`drops rise from ${formatPercent(before.droppedShare, 1)} to ${formatPercent(after.droppedShare, 1)}`);
  return found;
}

/** A config that is refused is an answer, since a pull request may have broken it. Any other bad input is thrown. */
function predictionOf({ repository, profile, scenario }: Setup): Prediction | InputError {
  try {
    return simulate(repository, profile, scenario);
  } catch (error) {
    if (error instanceof InputError && error.place.line !== undefined) return error;
    throw error;
  }
}

function judge(setups: readonly Setup[], maxRegression: number | undefined): Comparison {
  const predicted = setups.map((setup) => ({ setup, prediction: predictionOf(setup) }));
  const [first] = predicted;
  // With nothing predicted there is no answer, only bad input.
  if (first && predicted.every(({ prediction }) => prediction instanceof InputError)) throw first.prediction;
  const baseline = first?.prediction instanceof InputError ? undefined : first?.prediction;
  const warnings = new Set<string>();
  let isIncomplete = false;
  const results = predicted.map(({ setup, prediction }, index): SetupResult => {
    const { label, scenario } = setup;
    const isGated = index > 0 || setups.length === 1;
    if (prediction instanceof InputError) {
      if (!isGated) warnings.add(`The baseline cannot be simulated: ${prediction.message}`);
      const failures = isGated ? ["It cannot serve this load"] : [];
      const causes = [{ ...prediction.place, message: `${prediction.reason}. ${prediction.fix}` }];
      return { label, points: [], sharedGpus: [], memory: [], warnings: [], failures, causes };
    }
    for (const warning of prediction.warnings) warnings.add(warning);
    if (!isGated) return { label, ...prediction, failures: [], causes: [] };
    const failed = prediction.points.flatMap((point) => {
      const before = matchingPoint(baseline, point);
      if (!before && baseline) warnings.add(`"${label}" has a load that the baseline has not: ${describeLoad(point)}`);
      isIncomplete ||= !before && maxRegression !== undefined;
      const worse = clientsAt(point, scenario).flatMap(({ label: load, figures }, client) =>
        before && maxRegression !== undefined
          ? regressions(before.clients?.[client] ?? before, figures, maxRegression).map(
              (text) => `With ${load}, ${text}`,
            )
          : [],
      );
      return [...violationsAt(point, scenario), ...worse].map((text) => ({ point, text }));
    });
    const failures = failed.map(({ text }) => text);
    if (hasSlo(scenario) || maxRegression !== undefined) failures.push(...memoryViolations(prediction.memory));
    const point = failed[0]?.point ?? prediction.points[0];
    const causes = point && failures.length > 0 ? causesOf(setup, first?.setup, point) : [];
    return { label, ...prediction, failures, causes };
  });
  const hasFailed = results.some(({ failures }) => failures.length > 0);
  const verdict = hasFailed ? "failed" : isIncomplete ? "inconclusive" : "passed";
  return { verdict, setups: results, warnings: [...warnings] };
}

/**
 * Predicts each set-up, and holds all but the first, which is the baseline, to their SLOs. Set-ups with the same load and
 * seed see the same arrivals.
 *
 * @param options `maxRegression` is the share by which throughput, p50 and p99 may be worse than the baseline's.
 *
 * @example
 * ```ts
 * import { compare, parseRepository } from "tritonsim";
 * import assert from "node:assert";
 *
 * const setups = [2000, 200000].map((us) => ({
 *   label: `${us} us`,
 *   repository: parseRepository({
 *     net: `backend: "python" max_batch_size: 8 dynamic_batching { max_queue_delay_microseconds: ${us} }`,
 *   }),
 *   profile: {},
 *   scenario: { costs: { net: 10 }, requestRate: 20, slo: { p99Ms: 100 } },
 * }));
 * assert.equal(compare(setups).verdict, "failed");
 * ```
 */
export function compare(
  setups: readonly Setup[],
  { maxRegression }: { maxRegression?: number | undefined } = {},
): Comparison {
  if (setups.length > MAX_SETUPS)
    throw new InputError(`Cannot compare ${setups.length} set-ups: the limit is ${MAX_SETUPS}`, "Use plan to search");
  const comparison = judge(setups, maxRegression);
  const gated = setups.find(({ scenario }) => maxRegression !== undefined || hasSlo(scenario));
  const flipped = () => {
    const inProduction = (scenario: Scenario) => ({ ...scenario, ...untoldTraffic(scenario, TRAFFIC.production) });
    const other = judge(
      setups.map((setup) => ({ ...setup, scenario: inProduction(setup.scenario) })),
      maxRegression,
    );
    if (other.verdict === comparison.verdict) return undefined;
    return other.setups.flatMap(({ failures }) => failures)[0] ?? "The gate is then passed";
  };
  return { ...comparison, warnings: [...comparison.warnings, ...(gated ? flipWarnings(gated.scenario, flipped) : [])] };
}
