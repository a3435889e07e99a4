import { type Comparison, matchingPoint } from "@tritonsim/analysis/compare";
import { describeLoad, formatNumber, highest } from "@tritonsim/core";
import type { Report } from "../report/mod.ts";
import type { LabelledInputs } from "./setups.ts";
import { comparisonTable, failureLines, verdictText } from "./text.ts";

/** Throughputs within this share of each other are taken to be the same. */
const SAME = 0.02;

/** Which set-up serves most at the baseline's last load, or if they serve the same, which answers soonest. */
function leaderText({ setups }: Comparison): string {
  const last = setups[0]?.points.at(-1);
  const rivals = setups.flatMap((setup) => {
    const point = last && matchingPoint(setup, last);
    return point ? { label: setup.label, ...point } : [];
  });
  const most = highest(rivals, ({ throughput }) => throughput);
  if (!most || rivals.length < 2) return "The set-ups share no load at which to compare them.";
  const level = rivals.filter(({ throughput }) => throughput >= (1 - SAME) * most.throughput);
  const { label, throughput, latencyMs, overloaded } = highest(level, (one) => -one.latencyMs.p99) ?? most;
  const served = `${formatNumber(throughput)} items/s`;
  const start = `With ${describeLoad(most)},`;
  if (level.length === 1) return `${start} "${label}" serves most: ${served}${overloaded ? ", overloaded" : ""}.`;
  const tie = `${start} ${level.length} set-ups serve about ${served}`;
  return overloaded
    ? `${tie}, overloaded.`
    : `${tie}; "${label}" has the lowest p99, ${formatNumber(latencyMs.p99)} ms.`;
}

/** A comparison as a page. A set-up that Triton would refuse is named, but has nothing to draw. */
export function comparisonReport(comparison: Comparison, setups: LabelledInputs[], hasGate: boolean): Report {
  const failed = comparison.setups.filter(({ failures }) => failures.length > 0);
  return {
    command: "compare",
    headline: hasGate || failed.length > 0 ? verdictText(comparison) : leaderText(comparison),
    setups: setups.filter((_, index) => comparison.setups[index]?.points.length),
    answer: [
      ...failed.map((setup) => ({ heading: setup.label, items: failureLines(setup).map((text) => ({ text })) })),
      { heading: "Side by side", ...comparisonTable(comparison) },
    ],
  };
}
