import type { Latency } from "@tritonsim/core";

/** The fewest windows that a figure is based on. Fewer give a confidence interval too wide to use. */
export const MIN_WINDOWS = 5;

/** The requests that ended in one stretch of time. */
export interface Window {
  seconds: number;
  /** Items in the successful requests. */
  items: number;
  latenciesMs: number[];
}

/** A figure and its 95% confidence interval. */
export interface Estimate {
  value: number;
  range: [number, number];
}

/** The 97.5th percentile of Student's t, by the Cornish-Fisher series: within 0.1% from four degrees of freedom. */
export function studentT(freedom: number): number {
  return 1.959964 + 2.372272 / freedom + 2.822499 / freedom ** 2 + 2.55585 / freedom ** 3 + 1.589534 / freedom ** 4;
}

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/**
 * A ratio of sums, with an interval by the method of batch means: requests that follow each other are correlated, but
 * whole windows hardly are.
 */
function ratio(parts: [top: number, bottom: number][]): Estimate {
  const bottoms = sum(parts.map(([, bottom]) => bottom));
  const value = sum(parts.map(([top]) => top)) / bottoms;
  const squares = sum(parts.map(([top, bottom]) => (top - value * bottom) ** 2));
  const half = (studentT(parts.length - 1) * Math.sqrt((squares * parts.length) / (parts.length - 1))) / bottoms;
  return { value, range: [Math.max(0, value - half), value + half] };
}

/** Items per second. */
export function throughputOf(windows: Window[]): Estimate {
  return ratio(windows.map(({ items, seconds }) => [items, seconds]));
}

function sortedLatencies(windows: Window[]): Float64Array {
  return Float64Array.from(windows.flatMap((window) => window.latenciesMs)).sort();
}

/** Picked as perf_analyzer picks it, without interpolation. */
function percentileOf(sorted: Float64Array, percentile: number): number {
  return sorted[Math.round((percentile / 100) * (sorted.length - 1))] ?? 0;
}

/** The mean latency, or else the mean of each window's own percentile. */
export function typicalLatencyOf(windows: Window[], percentile?: number): Estimate {
  return ratio(
    windows.map((window) => {
      const { length } = window.latenciesMs;
      const total = percentile ? length * percentileOf(sortedLatencies([window]), percentile) : sum(window.latenciesMs);
      return [total, length];
    }),
  );
}

/** How far an interval reaches above its figure, as a share of the figure. */
export function spreadOf({ value, range }: Estimate): number {
  return value > 0 && Number.isFinite(range[1]) ? range[1] / value - 1 : Number.POSITIVE_INFINITY;
}

/** Mean, percentiles and standard deviation of all the windows' requests. */
export function latencyOf(windows: Window[]): { latencyMs: Latency; latencyDeviationMs: number } {
  const sorted = sortedLatencies(windows);
  const at = (percentile: number) => percentileOf(sorted, percentile);
  const mean = typicalLatencyOf(windows).value;
  const squares = sorted.reduce((total, latency) => total + (latency - mean) ** 2, 0);
  return {
    latencyMs: { mean, p50: at(50), p90: at(90), p95: at(95), p99: at(99) },
    latencyDeviationMs: Math.sqrt(squares / Math.max(1, sorted.length - 1)),
  };
}

/**
 * Leaves out the first windows, up to half of them, where that narrows the interval (White's MSER rule). A server that
 * is still warming up is thus not measured, however long the fixed warm-up was.
 */
export function steadyPart<T>(windows: T[], spread: (part: T[]) => number): T[] {
  let best = windows;
  for (let skip = 1; skip <= Math.min(windows.length / 2, windows.length - MIN_WINDOWS); skip++) {
    if (spread(windows.slice(skip)) < spread(best)) best = windows.slice(skip);
  }
  return best;
}
