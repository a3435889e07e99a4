/** Holds predictions against measurements. */
import { formatNumber, formatPercent, type MeasuredPoint } from "@tritonsim/core";
import type { Point } from "@tritonsim/simulator";

/** A point that calibration never saw, beside its prediction. */
export interface Pair {
  label: string;
  measured: Pick<MeasuredPoint, "throughput" | "latencyMs">;
  predicted: Pick<Point, "throughput" | "latencyMs"> & Partial<Pick<Point, "throughputRange">>;
}

/** The Markdown header above `scoreRow`. */
export const HEADER = [
  "| Data set | Points | Throughput error, median | 90th percentile | p95 error, median | 90th percentile | Throughput in range |",
  "| --- | --: | --: | --: | --: | --: | --: |",
].join("\n");

/** The median and the 90th percentile of the errors' sizes, by nearest rank. */
function errorCells(ratios: number[]): string[] {
  const sizes = ratios.map((ratio) => Math.abs(ratio - 1)).sort((a, b) => a - b);
  return [0.5, 0.9].map((share) => formatPercent(sizes[Math.ceil(share * sizes.length) - 1] ?? Number.NaN, 1));
}

/** A Markdown row of errors. A dash stands where the source or the prediction lacks the figure. */
export function scoreRow(name: string, pairs: Pair[]): string {
  const throughputs = pairs.map(({ measured, predicted }) => predicted.throughput / measured.throughput);
  const tails = pairs.flatMap(({ measured: { latencyMs }, predicted }) =>
    latencyMs.p95 ? predicted.latencyMs.p95 / latencyMs.p95 : [],
  );
  const held = pairs.flatMap(({ measured: { throughput }, predicted: { throughputRange: range } }) =>
    range ? range[0] <= throughput && throughput <= range[1] : [],
  );
  const inRange = formatPercent(held.filter(Boolean).length / held.length);
  return `| ${[name, pairs.length, ...errorCells(throughputs), ...errorCells(tails), inRange].join(" | ")} |`;
}

/** One point, for a reader who looks for the cause of an error. */
export function describePair({ label, measured, predicted }: Pair): string {
  const figures = ({ throughput, latencyMs }: Pair["measured"]) =>
    `${formatNumber(throughput)}/s, p95 ${formatNumber(latencyMs.p95 ?? Number.NaN)} ms`;
  const range = predicted.throughputRange?.map(formatNumber).join(" to ");
  return `  ${label}: measured ${figures(measured)}; predicted ${figures(predicted)}${range ? `; range ${range}/s` : ""}`;
}
