/** The order of a fit: the choices between mechanisms first, then the numbers, within a fixed amount of simulation. */

import { clamp, type Host, highest } from "@tritonsim/core";
import { type CrossValidation, crossValidate } from "./cross_validation.ts";
import { isMonitoredOnly } from "./data.ts";
import { CONVINCING, fitLeastSquares, isConvincing, loss, type Solution } from "./least_squares.ts";
import { HOST_CHOICES } from "./parameters.ts";
import { type Evaluation, evaluate } from "./replay.ts";
import type { Estimate } from "./timings.ts";
import type { BoundParameter, Hypothesis, Unknowns } from "./unknowns.ts";

/** The requests to models that one calibration may simulate: a few seconds' worth. */
const WORK_BUDGET = 3_000_000;
const MAX_ITERATIONS = 10;
/** The share of the work that goes into the rough fit before a choice. */
const ROUGH_SHARE = 0.4;

/** The result of a fit. */
export interface Fit extends Hypothesis, Omit<Solution, "values"> {
  /** The unknowns that were fitted. */
  free: ReadonlySet<number>;
  unseen: CrossValidation;
  /** For parameters that were chosen by trial: the other choices that the runs allow. */
  allowed: ReadonlyMap<BoundParameter, number[]>;
}

type Loss = (hypothesis: Hypothesis) => number;

function withValue(hypothesis: Hypothesis, { indices: [index = 0] }: BoundParameter, value: number): Hypothesis {
  return { ...hypothesis, values: hypothesis.values.with(index, value) };
}

/** Tries each choice of each parameter in turn, after trying the first of all at once. */
function chooseValues(parameters: BoundParameter[], start: Hypothesis, lossOf: Loss) {
  const allFirst = parameters.reduce((result, one) => withValue(result, one, one.choices[0] ?? 0), start);
  let hypothesis = lossOf(allFirst) < lossOf(start) ? allFirst : start;
  const allowed = new Map<BoundParameter, number[]>();
  for (const parameter of parameters) {
    const tried = parameter.choices.map((value) => ({ value, loss: lossOf(withValue(hypothesis, parameter, value)) }));
    const [best, ...others] = tried.sort((a, b) => a.loss - b.loss);
    if (!best) continue;
    hypothesis = withValue(hypothesis, parameter, best.value);
    allowed.set(
      parameter,
      others.filter((other) => other.loss < best.loss + CONVINCING).map(({ value }) => value),
    );
  }
  return { hypothesis, allowed };
}

/** Takes up the first change to the host, unless another fits convincingly better. */
function chooseHost(changes: Host[], start: Hypothesis, lossOf: Loss): Hypothesis {
  const tried = changes.map((change) => {
    const hypothesis = { ...start, host: { ...start.host, ...change } };
    return { hypothesis, loss: lossOf(hypothesis) };
  });
  const [first, best] = [tried[0], highest(tried, (one) => -one.loss)];
  return (first && best && isConvincing(best.loss, first.loss) ? best : first)?.hypothesis ?? start;
}

/** A curve from `batch_stats` or from windows is a cost as it stands if the model waited for nothing in those runs. */
function waitedForNothing(unknowns: Unknowns, hypothesis: Hypothesis, model: Estimate): boolean {
  const hadCores = model.aloneIn.every((evidence) => unknowns.coreDemand(hypothesis, evidence) <= 1);
  const onlyWaits = unknowns.valued(hypothesis, model).value("cores") === 0;
  return ["batches", "windows"].includes(model.basis) && model.aloneIn.length > 0 && (onlyWaits || hadCores);
}

/** Fits the unknowns. `onProgress` is told the share of the work that is done. */
export function fit(unknowns: Unknowns, onProgress?: (share: number) => void): Fit {
  const { data, priors, parameters } = unknowns;
  let work = 0;
  let rows: Evaluation["rows"] = [];
  const residualsOf = (tried: Hypothesis) => {
    const evaluation = evaluate(unknowns, tried, work > 0);
    work += evaluation.work;
    rows = evaluation.rows;
    onProgress?.(Math.min(1, work / WORK_BUDGET));
    return evaluation.residuals;
  };
  const lossOf: Loss = (tried) => loss(priors, tried.values, residualsOf(tried));
  let hypothesis = unknowns.start;
  residualsOf(hypothesis);
  const workEach = work;
  const hostChoices = (needsFit: boolean) =>
    HOST_CHOICES.filter((choice) => choice.needsFit === needsFit)
      .map(({ options }) => options(data))
      .filter(({ length }) => length > 0);

  for (const changes of hostChoices(false)) hypothesis = chooseHost(changes, hypothesis, lossOf);
  // The loss is flat in a model's cores unless the host has a limit.
  const byTrial = parameters.filter(({ choices }) => choices.length > 0);
  const chosen = hypothesis.host.cores === undefined ? undefined : chooseValues(byTrial, hypothesis, lossOf);
  const settled = chosen?.hypothesis ?? hypothesis;
  hypothesis = {
    ...settled,
    timedAlone: new Set(data.models.filter((model) => waitedForNothing(unknowns, settled, model))),
  };
  const pinned = new Set(parameters.filter(({ isPinned }) => isPinned(hypothesis)).flatMap(({ indices }) => indices));
  // Monitoring has given every curve already. Where there are too many models to move each in turn, those stand.
  const isSettled = isMonitoredOnly(data) && (pinned.size === 0 || 2 * workEach * (pinned.size + 3) > WORK_BUDGET);
  const free = isSettled ? new Set<number>() : pinned;
  const improved = (start: Hypothesis, share: number) => {
    const affordable = (share * (WORK_BUDGET - work)) / (workEach * (free.size + 3));
    const iterations = isSettled ? 0 : clamp(Math.floor(affordable), 1, MAX_ITERATIONS * share);
    return {
      ...start,
      ...fitLeastSquares(priors, (values) => residualsOf({ ...start, values }), start.values, [...free], iterations),
    };
  };
  for (const changes of isSettled ? [] : hostChoices(true))
    hypothesis = chooseHost(changes, improved(hypothesis, ROUGH_SHARE), lossOf);
  const solution = improved(hypothesis, 1);
  // By Little's law a closed loop's throughput and latency say the same thing, so the fit has counted it twice.
  const sigmas = priors.map(({ sigma, knownTo }, index) =>
    free.has(index) || knownTo === undefined
      ? Math.min(Math.SQRT2 * (solution.sigmas[index] ?? sigma), sigma)
      : knownTo,
  );
  return { ...solution, sigmas, free, unseen: crossValidate(solution, rows), allowed: chosen?.allowed ?? new Map() };
}
