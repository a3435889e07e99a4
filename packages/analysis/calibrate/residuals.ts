/** How far a simulation of the calibration runs is from what they measured, in standard errors. */
import {
  type BatchTimes,
  type Costs,
  clamp,
  curveFunction,
  lookUp,
  type Model,
  type ModelCost,
  type ModelMeasurement,
  phaseDetail,
  sumOf,
} from "@tritonsim/core";
import type { ModelPrediction, Point } from "@tritonsim/simulator";
import { LATENCY_FIGURES } from "@tritonsim/simulator";
import { chargedSize, hiddenIn, rowsOf } from "../windows/mod.ts";
import { octaveOf } from "./curves.ts";
import { type Evidence, figuresOf, type TrustedPoint } from "./evidence.ts";
import { type Gauges, gpuGauge } from "./gauges.ts";

/**
 * Relative standard errors: how far two measurements of one point differ, plus the error of a short simulation. Tail
 * percentiles rest on few requests, and on stalls of the host that no model has.
 */
const ERROR = {
  throughput: 0.015,
  mean: 0.02,
  p50: 0.05,
  p90: 0.05,
  p95: 0.04,
  p99: 0.2,
  compute: 0.04,
  queue: 0.15,
  batch: 0.06,
  gauge: 0.1,
};
/** The mean time of an octave of batch sizes: what no number of executions removes, and the error of a single one. */
const OCTAVE_ERROR = { drift: 0.02, ofOne: 0.2 };
const FEW_EXECUTIONS = 10;
/** A residual of more than this factor, an overloaded simulation included, counts as this factor. */
const WORST_RATIO = 20;

function logRatioOf(simulated: number, measured: number): number {
  return Math.log(clamp(simulated / measured || 0, 1 / WORST_RATIO, WORST_RATIO));
}

/** One figure of a point: the simulation's over the measurement's, and its standard error. */
export interface PointResidual {
  figure: keyof typeof ERROR;
  logRatio: number;
  error: number;
}

/** A model's time is only worth matching to within this share of the whole latency. */
const TIME_FLOOR = 0.05;
/** How much less a throughput counts that was worked out from counters, a model's time after a cold start, and a latency under live traffic. */
const SLACK = { inferred: 3, cold: 1.5, monitored: 5 };

/** The three phases of a cost together. */
function costCurve({ input, infer, output }: ModelCost): (size: number) => number {
  const phases = [input, infer, output].map((phase) => curveFunction(phaseDetail(phase).ms));
  return (size) => sumOf(phases, (phase) => phase(size));
}

/** Real traffic is never quite what was simulated. This is the simulated compute time at the batches that were counted. */
function computeAtCountedBatches(
  simulated: ModelPrediction,
  figures: ModelMeasurement,
  model: Model | undefined,
  cost: ModelCost,
): number {
  const { dispersion } = hiddenIn(simulated, cost, rowsOf(figures));
  const [counted, own] = [figures, { ...figures, meanBatchSize: simulated.meanBatchSize }].map((one) =>
    chargedSize(one, model, dispersion),
  );
  const at = costCurve(cost);
  return counted && own ? (simulated.computeMs * at(counted)) / at(own) : simulated.computeMs;
}

/** The residuals of one point: the client's figures, and each model's. */
export function pointResiduals(
  evidence: Evidence,
  measured: TrustedPoint,
  simulated: Point,
  costs: Costs,
): PointResidual[] {
  const { isCold, isInferred, latencyMs, monitored } = measured;
  const residuals: PointResidual[] = [];
  const add = (figure: keyof typeof ERROR, own: number, real: number, slack = 1) =>
    residuals.push({ figure, logRatio: logRatioOf(own, real), error: slack * ERROR[figure] });
  const isGiven = monitored?.clients.every(({ requestRate }) => requestRate);
  if (!isCold && !isGiven)
    add("throughput", simulated.throughput, measured.throughput, isInferred ? SLACK.inferred : 1);
  for (const figure of LATENCY_FIGURES) {
    const ms = latencyMs[figure];
    if (!ms || (isCold && figure === "mean")) continue;
    add(
      figure,
      simulated.latencyMs[figure] - (isInferred ? simulated.transportMs : 0),
      ms,
      monitored ? SLACK.monitored : 1,
    );
  }
  for (const [name, model] of Object.entries(simulated.models)) {
    const figures = model.instances > 0 ? figuresOf(evidence, name, measured) : undefined;
    if (!figures) continue;
    const floorMs = TIME_FLOOR * (latencyMs.mean ?? latencyMs.p50 ?? latencyMs.p95 ?? latencyMs.p99 ?? 1);
    const slack = isCold ? SLACK.cold : 1;
    const computeMs = monitored
      ? computeAtCountedBatches(model, figures, evidence.repository.models.get(name), lookUp(costs.models, name) ?? {})
      : model.computeMs;
    if (figures.computeMs) add("compute", computeMs + floorMs, figures.computeMs + floorMs, slack);
    if (figures.queueMs !== undefined) add("queue", model.queueMs + floorMs, figures.queueMs + floorMs, slack);
    if (figures.meanBatchSize) add("batch", model.meanBatchSize, figures.meanBatchSize);
  }
  return residuals;
}

/**
 * The residuals of a run's `batch_stats`, an octave at a time. What is held against them is the cost plus the waiting that
 * the simulation of the run's points shows at those sizes.
 */
export function batchResiduals(
  measured: readonly BatchTimes[],
  cost: ModelCost,
  simulated: readonly BatchTimes[],
): number[] {
  const at = costCurve(cost);
  const costMs = ({ batchSize }: BatchTimes) => at(batchSize);
  const totalMs = ({ inputMs, inferMs, outputMs }: BatchTimes) => inputMs + inferMs + outputMs;
  const count = (batches: readonly BatchTimes[]) => sumOf(batches, ({ executions }) => executions);
  const sum = (batches: readonly BatchTimes[], ms: (batch: BatchTimes) => number) =>
    sumOf(batches, (batch) => batch.executions * ms(batch));
  const waitMs = (batch: BatchTimes) => totalMs(batch) - costMs(batch);
  const meanWaitMs = sum(simulated, waitMs) / count(simulated) || 0;
  return [...new Set(measured.map(({ batchSize }) => octaveOf(batchSize)))].map((octave) => {
    const [real, own] = [measured, simulated].map((batches) =>
      batches.filter(({ batchSize }) => octaveOf(batchSize) === octave),
    );
    if (!real || !own) return 0;
    // An octave that the simulation seldom ran takes the waiting of the others.
    const waitedMs = (sum(own, waitMs) + FEW_EXECUTIONS * meanWaitMs) / (count(own) + FEW_EXECUTIONS);
    const logRatio = logRatioOf(sum(real, costMs) / count(real) + waitedMs, sum(real, totalMs) / count(real));
    return logRatio / (OCTAVE_ERROR.drift + OCTAVE_ERROR.ofOne / Math.sqrt(count(real)));
  });
}

/** The residuals of the host's gauges. They also count other programs, so unless one follows the load, it only says what the simulation may not exceed. */
export function gaugeResiduals(
  { points, run }: Evidence,
  measured: TrustedPoint,
  { usage }: Point,
  { idleGpu }: Gauges,
): number[] {
  const gauge = measured.monitored && gpuGauge(measured.monitored.level);
  if (gauge !== undefined && idleGpu !== undefined)
    return [(sumOf(usage.gpus, (share) => share / usage.gpus.length) - (gauge - idleGpu)) / ERROR.gauge];
  // A gauge that was read once, after the run, still shows the run's last level.
  const cpu = measured.cpuUtilization ?? (measured === points.at(-1) ? run.cpuUtilization : undefined);
  const gpus = (measured.gpus ?? []).flatMap(({ utilization }) => utilization || []);
  const excess = (simulated: number, gauge: number) => Math.max(0, simulated - gauge) / ERROR.gauge;
  return [
    ...(cpu === undefined ? [] : [excess(usage.cpu ?? 0, cpu)]),
    ...(gpus.length === 0 ? [] : [excess(Math.max(0, ...usage.gpus), Math.max(...gpus))]),
  ];
}
