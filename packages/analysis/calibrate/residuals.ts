/** How far a simulation of the calibration runs is from what they measured, in standard errors. */
import { type BatchTimes, clamp, curveFunction, type ModelCost, phaseDetail, sumOf } from "@tritonsim/core";
import type { Point } from "@tritonsim/simulator";
import { LATENCY_FIGURES } from "@tritonsim/simulator";
import { octaveOf } from "./curves.ts";
import { type Evidence, figuresOf, type TrustedPoint } from "./evidence.ts";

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
/** A residual of more than this factor, an overloaded simulation included, counts as this factor. */
const WORST_RATIO = 20;

function residual(simulated: number, measured: number, error: number): number {
  return Math.log(clamp(simulated / measured || 0, 1 / WORST_RATIO, WORST_RATIO)) / error;
}

/** The residuals of one point: the client's figures, and each model's. */
export function pointResiduals(evidence: Evidence, measured: TrustedPoint, simulated: Point): number[] {
  const { isCold, isInferred, latencyMs } = measured;
  const residuals: number[] = [];
  if (!isCold)
    residuals.push(residual(simulated.throughput, measured.throughput, ERROR.throughput * (isInferred ? 3 : 1)));
  for (const figure of LATENCY_FIGURES) {
    const ms = latencyMs[figure];
    if (!ms || (isCold && figure === "mean")) continue;
    residuals.push(residual(simulated.latencyMs[figure] - (isInferred ? simulated.transportMs : 0), ms, ERROR[figure]));
  }
  for (const [name, model] of Object.entries(simulated.models)) {
    const figures = model.instances > 0 ? figuresOf(evidence, name, measured) : undefined;
    if (!figures) continue;
    // A time is only worth matching to within a small share of the whole latency.
    const floorMs = 0.05 * (latencyMs.mean ?? latencyMs.p50 ?? latencyMs.p95 ?? latencyMs.p99 ?? 1);
    const slack = isCold ? 1.5 : 1;
    if (figures.computeMs)
      residuals.push(residual(model.computeMs + floorMs, figures.computeMs + floorMs, slack * ERROR.compute));
    if (figures.queueMs !== undefined)
      residuals.push(residual(model.queueMs + floorMs, figures.queueMs + floorMs, slack * ERROR.queue));
    if (figures.meanBatchSize) residuals.push(residual(model.meanBatchSize, figures.meanBatchSize, ERROR.batch));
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
  const phases = [cost.input, cost.infer, cost.output].map((phase) => curveFunction(phaseDetail(phase).ms));
  const costMs = ({ batchSize }: BatchTimes) => sumOf(phases, (phase) => phase(batchSize));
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
    const waitedMs = (sum(own, waitMs) + 10 * meanWaitMs) / (count(own) + 10);
    return residual(
      sum(real, costMs) / count(real) + waitedMs,
      sum(real, totalMs) / count(real),
      0.02 + 0.2 / Math.sqrt(count(real)),
    );
  });
}

/** The residuals of the host's gauges. They also count other programs, so they only say what the simulation may not exceed. */
export function gaugeResiduals({ points, run }: Evidence, measured: TrustedPoint, { usage }: Point): number[] {
  // A gauge that was read once, after the run, still shows the run's last level.
  const cpu = measured.cpuUtilization ?? (measured === points.at(-1) ? run.cpuUtilization : undefined);
  const gpus = (measured.gpus ?? []).flatMap(({ utilization }) => utilization || []);
  const excess = (simulated: number, gauge: number) => Math.max(0, simulated - gauge) / ERROR.gauge;
  return [
    ...(cpu === undefined ? [] : [excess(usage.cpu ?? 0, cpu)]),
    ...(gpus.length === 0 ? [] : [excess(Math.max(0, ...usage.gpus), Math.max(...gpus))]),
  ];
}
