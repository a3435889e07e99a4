import { clientsOf, describeLoad, formatNumber, formatPercent, type Scenario, type Slo } from "@tritonsim/core";
import type { ClientFigures, GpuMemory, Point, Prediction } from "./prediction.ts";

/** The figures of latency that a point has, and that an SLO can limit. */
export const LATENCY_FIGURES = ["mean", "p50", "p90", "p95", "p99"] as const;

/** The ways in which a point misses an SLO, in words. An overloaded point misses any. */
export function sloMisses(
  point: Pick<Point, "throughput" | "latencyMs" | "overloaded" | "droppedShare">,
  slo: Slo,
): string[] {
  if (point.overloaded) return ["it is overloaded"];
  const { minThroughput = 0, maxDropped = 1 } = slo;
  const misses = LATENCY_FIGURES.flatMap((figure) => {
    const [ms, limitMs] = [point.latencyMs[figure], slo[`${figure}Ms`]];
    return limitMs !== undefined && ms > limitMs
      ? `${figure} latency is ${formatNumber(ms)} ms, above ${limitMs} ms`
      : [];
  });
  if (point.throughput < minThroughput)
    misses.push(`throughput is ${formatNumber(point.throughput)}/s, below ${minThroughput}/s`);
  if (point.droppedShare > maxDropped) {
    misses.push(
      `${formatPercent(point.droppedShare, 1)} of requests are dropped, above ${formatPercent(maxDropped, 1)}`,
    );
  }
  return misses;
}

/** One client of a point, or the point itself where the scenario lists no clients. */
export interface JudgedClient {
  /** As in `concurrency 8`, or `reid at concurrency 8`. */
  label: string;
  figures: ClientFigures;
  slo: Slo | undefined;
}

/** Each client of a point, with its SLO. */
export function clientsAt(point: Point, scenario: Scenario): JudgedClient[] {
  const loads = clientsOf(scenario);
  return (
    point.clients?.map((figures, index) => ({
      label: `${figures.model} at ${describeLoad(figures)}`,
      figures,
      slo: loads[index]?.slo,
    })) ?? [{ label: describeLoad(point), figures: point, slo: scenario.slo }]
  );
}

/** Whether any client of a scenario has an SLO. */
export function hasSlo(scenario: Scenario): boolean {
  return clientsOf(scenario).some(({ slo }) => slo);
}

/** The answers that a run needs to show a percentile: with fewer, even none above the limit could be luck. */
const LEAST_ANSWERS = { mean: 16, p50: 16, p90: 30, p95: 60, p99: 300 };

/** {@link sloMisses} of simulated figures. A limit that is kept by less than the run's sampling error is not met. */
export function unprovenLimits(figures: ClientFigures, slo: Slo): string[] {
  const misses = sloMisses(figures, slo);
  if (misses.length > 0 || (figures.concurrency ?? figures.requestRate) === undefined) return misses;
  const answers = figures.requestCount * (1 - figures.droppedShare);
  const unshown = LATENCY_FIGURES.filter(
    (figure) => slo[`${figure}Ms`] !== undefined && answers < LEAST_ANSWERS[figure],
  );
  const [doubt] = [
    ...unshown.map((figure) => `${figure} needs ${LEAST_ANSWERS[figure]} answers`),
    ...sloMisses({ ...figures.bound, overloaded: false }, slo).map((miss) => `within its sampling error ${miss}`),
  ];
  return doubt ? [`the run is too short to tell, since ${doubt}: raise \`requests\``] : [];
}

/** The ways in which a point's clients miss their SLOs, each as a sentence. */
export function violationsAt(point: Point, scenario: Scenario): string[] {
  return clientsAt(point, scenario).flatMap(({ label, figures, slo }) =>
    (slo ? unprovenLimits(figures, slo) : []).map((text) => `With ${label}, ${text}`),
  );
}

/** That the models do not fit, if so. No SLO is met then. */
export function memoryViolations(memory: readonly GpuMemory[]): string[] {
  return memory.some(({ fits }) => !fits) ? ["The models do not fit in GPU memory with the headroom"] : [];
}

/** All the ways in which a prediction misses its scenario's SLOs. */
export function violationsOf({ points, memory }: Pick<Prediction, "points" | "memory">, scenario: Scenario): string[] {
  if (!hasSlo(scenario)) return [];
  return [...points.flatMap((point) => violationsAt(point, scenario)), ...memoryViolations(memory)];
}
