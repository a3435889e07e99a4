/** The order of a fit: the choices between mechanisms first, then the numbers, within a fixed amount of simulation. */
import type { Host } from "@tritonsim/core";
import { clamp } from "@tritonsim/core";
import type { Evidence } from "./evidence.ts";
import { fitLeastSquares, type Solution } from "./least_squares.ts";
import type { ModelUnknowns } from "./model_costs.ts";
import type { Problem } from "./problem.ts";
import type { Handle, Values } from "./unknowns.ts";

/** The requests to models that one calibration may simulate: a few seconds' worth. */
export const WORK_BUDGET = 3_000_000;
const MAX_ITERATIONS = 10;
/** A loss must be lower by this much for a mechanism to be taken up; within it, the other stays possible. */
const CONVINCING = 4;

/** The result of a fit. */
export interface Fit extends Solution {
  /** The unknowns that were fitted. */
  free: Set<Handle>;
  /** For each model: other numbers of cores that the runs allow. */
  otherCores: Map<ModelUnknowns, number[]>;
}

/** The cores that a model might keep busy: none if it only waits, part of one, one, or what its backend would take. */
function coreChoices({ usualCores }: ModelUnknowns): number[] {
  return [...new Set([0, 0.5, 1, usualCores])];
}

/** The loss is flat in a model's cores until the host runs short, so they are chosen by trial, and not by slope. */
function chooseCores(problem: Problem, start: Values): Pick<Fit, "otherCores"> & { values: Values } {
  const { models } = problem;
  const allIdle = models.reduce((values, { cores }) => values.with(cores.index, 0), start);
  let values = problem.loss(allIdle) < problem.loss(start) ? allIdle : start;
  const otherCores = new Map<ModelUnknowns, number[]>();
  for (const model of models) {
    const tried = coreChoices(model).map((cores) => ({
      cores,
      loss: problem.loss(values.with(model.cores.index, cores)),
    }));
    const [best, ...others] = tried.sort((a, b) => a.loss - b.loss);
    if (!best) continue;
    values = values.with(model.cores.index, best.cores);
    otherCores.set(
      model,
      others.filter(({ loss }) => loss < best.loss + CONVINCING).map(({ cores }) => cores),
    );
  }
  return { values, otherCores };
}

/** Takes up the change to the host that fits best, if it fits convincingly better than none. */
function chooseHost(problem: Problem, values: Values, changes: Host[]): void {
  const { host } = problem;
  let best = { host, loss: 0.9 * problem.loss(values) - CONVINCING };
  for (const change of changes) {
    problem.host = { ...host, ...change };
    const loss = problem.loss(values);
    if (loss < best.loss) best = { host: problem.host, loss };
  }
  problem.host = best.host;
}

/** The share of the host's cores that a run's instances would take if all were busy at once. */
function coreDemand(problem: Problem, evidence: Evidence, values: Values): number {
  const coresOf = (name: string) =>
    problem.models.find((model) => model.estimate.name === name)?.cores.read(values) ?? 0;
  return (
    problem.instancesIn(evidence, ({ model }) => coresOf(model.name)) / (problem.host.cores ?? Number.POSITIVE_INFINITY)
  );
}

/** A curve from `batch_stats` is a cost as it stands if the model waited for nothing in those runs. */
function waitedForNothing(problem: Problem, { estimate, cores }: ModelUnknowns, values: Values): boolean {
  const hadCores = estimate.aloneIn.every((evidence) => coreDemand(problem, evidence, values) <= 1);
  return estimate.basis === "batches" && estimate.aloneIn.length > 0 && (cores.read(values) === 0 || hadCores);
}

function freeUnknowns(problem: Problem, values: Values): Set<Handle> {
  const atMost = problem.models.reduce(
    (result, { cores }) => result.with(cores.index, Math.ceil(cores.read(values))),
    values,
  );
  const ranShort = problem.points.some(({ evidence }) => coreDemand(problem, evidence, atMost) > 1);
  const ofModels = problem.models.flatMap((model) => {
    const { times, cores, launch, occupancy } = model;
    const computes = ranShort && cores.read(values) > 0 && !model.estimate.onGpu;
    const sharing = problem.showsGpuSharing && launch && occupancy ? [launch, occupancy] : [];
    return [...(problem.measured.has(model) ? [] : times), ...(computes ? [cores] : []), ...sharing];
  });
  const ofHost = problem.showsGpuSharing ? [problem.gpuSwitchCost] : [];
  return new Set([
    ...ofModels,
    ...ofHost,
    ...(problem.points.length > 0
      ? [...problem.spreads, ...problem.overheads.free, ...(problem.clientWork?.free ?? [])]
      : []),
  ]);
}

/** Fits a problem. Its host is left as the fit chose it. */
export function fit(problem: Problem): Fit {
  const { list } = problem.unknowns;
  let values: Values = list.map(({ prior }) => prior);
  problem.loss(values);
  const workEach = problem.work;
  const improve = (handles: Iterable<Handle>, share: number) => {
    const free = [...handles].map(({ index }) => index);
    const affordable = (share * (WORK_BUDGET - problem.work)) / (workEach * (free.length + 3));
    return fitLeastSquares(
      list,
      problem.misses,
      values,
      free,
      clamp(Math.floor(affordable), 1, MAX_ITERATIONS * share),
    );
  };

  const mayRunShort = problem.points.some(
    ({ evidence }) => problem.instancesIn(evidence, ({ onGpu }) => Number(!onGpu)) > 1,
  );
  if (problem.host.cores === undefined && mayRunShort) {
    chooseHost(
      problem,
      values,
      [1, 2, 3, 4, 6, 8].map((cores) => ({ cores })),
    );
  }
  const chosen = problem.host.cores === undefined ? undefined : chooseCores(problem, values);
  values = chosen?.values ?? values;
  for (const model of problem.models) if (waitedForNothing(problem, model, values)) problem.measured.add(model);
  const free = freeUnknowns(problem, values);
  if (problem.showsGpuSharing) {
    values = improve(free, 0.4).values;
    chooseHost(problem, values, [{ gpuSharing: "interleaved" }]);
  }
  const solution = improve(free, 1);
  // By Little's law a closed loop's throughput and latency say the same thing, so the fit has counted it twice.
  const sigmas = solution.sigmas.map((sigma, index) => Math.min(Math.SQRT2 * sigma, list[index]?.sigma ?? sigma));
  return { ...solution, sigmas, free, otherCores: chosen?.otherCores ?? new Map() };
}
