/** Holds a hypothesis against the runs, by simulating them. */
import { type Costs, lookUp, sumOf } from "@tritonsim/core";
import { type Point, simulate } from "@tritonsim/simulator";
import { replayClients } from "../windows/mod.ts";
import type { CalibrationData } from "./data.ts";
import { type Evidence, figuresOf, type TrustedPoint } from "./evidence.ts";
import { shapeResiduals } from "./model_costs.ts";
import { batchResiduals, gaugeResiduals, type PointResidual, pointResiduals } from "./residuals.ts";
import { batchTimes } from "./timings.ts";
import type { Hypothesis, Unknowns } from "./unknowns.ts";

/** About how long a point is measured for, which says how many executions it adds to `batch_stats`. */
const SECONDS_PER_POINT = 5;

/** The requests that a simulation in a fit measures: a fixed number, which keeps the residuals smooth in the unknowns. */
function fitRequests({ concurrency }: TrustedPoint): number {
  return concurrency ? Math.max(400, 8 * concurrency) : 1500;
}

/** How much less a point counts when the batches behind it are unknown. */
const UNKNOWN_BATCHES = 3;

/** How long a simulation took, in requests to models. Setting it up costs a few hundred, and a host that is short of cores doubles each. */
function workOf({ requestCount, models, usage }: Point): number {
  const requests = requestCount * sumOf(Object.values(models), (model) => model.requestsPerEntry);
  return 300 + requests * (usage.cpu === undefined ? 1 : 1 + usage.cpu);
}

/** Simulates one measured point. */
export function replay(
  { repository, scenario }: Evidence,
  point: TrustedPoint,
  costs: Costs,
  requests?: number,
  trusted = true,
): Point | undefined {
  const { concurrency, requestRate, cameras, beside, monitored } = point;
  if (monitored) return replayClients(repository, costs, scenario, monitored.clients, trusted);
  const load =
    cameras && requestRate ? { cameras, fps: requestRate / cameras } : concurrency ? { concurrency } : { requestRate };
  const loads = beside ? { clients: [load, ...beside] } : load;
  const [simulated] = simulate(
    point.replayedUnder ?? repository,
    costs,
    { ...scenario, ...loads, requests },
    { trusted, ranges: false },
  ).points;
  return simulated && { ...simulated, ...simulated.clients?.[0] };
}

/**
 * A closed loop that cannot fill every batch falls into groups that take turns, and keeps whatever sizes they had by
 * chance at its start. Unless the server said what those were, the point is a poor guide to the time of any one size.
 */
function hasUnknownBatches({ placements }: CalibrationData, evidence: Evidence, point: TrustedPoint): boolean {
  const { concurrency = 0 } = point;
  return placements.some(({ evidence: own, model: { name, config }, instances, isBeside }) => {
    const isPartFull =
      concurrency > 2 * instances && concurrency * evidence.scenario.batchSize < 2 * instances * config.max_batch_size;
    return (
      own === evidence &&
      !isBeside &&
      config.dynamic_batching &&
      isPartFull &&
      !figuresOf(evidence, name, point)?.meanBatchSize
    );
  });
}

/** A hypothesis held against the runs. */
export interface Evaluation {
  /** In standard errors. */
  residuals: number[];
  /** What the first of them stand for. */
  rows: (PointResidual & { point: TrustedPoint })[];
  /** Requests to models that were simulated: a measure of time that needs no clock. */
  work: number;
}

/** Evaluates a hypothesis. The first evaluation must not be `trusted`. */
export function evaluate(unknowns: Unknowns, hypothesis: Hypothesis, trusted: boolean): Evaluation {
  const { data } = unknowns;
  const costs = unknowns.costs(hypothesis);
  const replayed = data.points.flatMap(({ evidence, point }) => {
    const simulated = replay(evidence, point, costs, fitRequests(point), trusted);
    return simulated ? { evidence, point, simulated } : [];
  });
  const ofCurves = data.models
    .filter((model) => !hypothesis.timedAlone.has(model))
    .flatMap((model) => {
      const { name, placements } = model;
      const ofRuns = placements.flatMap((placement) => {
        const own = replayed.filter(({ evidence }) => evidence === placement.evidence);
        // Each point was measured for about as long, so it adds executions in proportion to its throughput.
        const simulated = own.flatMap(({ simulated: { models, simulatedSeconds } }) =>
          (lookUp(models, name)?.batches ?? []).map((batch) => ({
            ...batch,
            executions: (SECONDS_PER_POINT * batch.executions) / (simulatedSeconds || 1),
          })),
        );
        // A run that is not simulated has the time in its calls taken out, since nothing here puts it in.
        const measured = batchTimes(placement, own.length > 0 ? {} : data.traffic);
        return batchResiduals(measured, lookUp(costs.models, name) ?? {}, simulated);
      });
      return [...ofRuns, ...shapeResiduals(unknowns.valued(hypothesis, model))];
    });
  const ofPoints = replayed.flatMap(({ evidence, point, simulated }) => {
    const slack = hasUnknownBatches(data, evidence, point) ? UNKNOWN_BATCHES : 1;
    return pointResiduals(evidence, point, simulated, costs).map((row) => ({
      ...row,
      point,
      error: slack * row.error,
    }));
  });
  const residuals = [
    ...ofPoints.map(({ logRatio, error }) => logRatio / error),
    ...ofCurves,
    ...replayed.flatMap(({ evidence, point, simulated }) => gaugeResiduals(evidence, point, simulated, data.gauges)),
  ];
  return { residuals, rows: ofPoints, work: 1 + sumOf(replayed, ({ simulated }) => workOf(simulated)) };
}
