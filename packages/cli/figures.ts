/** How figures are shown, the same in a terminal and on a page. */

import type { Scenario } from "@tritonsim/core";
import { formatNumber, formatPercent, type GpuSharing } from "@tritonsim/core";
import type { GpuUse, Point, Range } from "@tritonsim/simulator";
import { describeLimit, describeTraffic, TRAFFIC, untoldTraffic } from "@tritonsim/simulator";
import { inFlags } from "./option_names.ts";

/** Whether a range is wide enough to be worth showing beside its figure. */
export function isWide([low, high]: Range): boolean {
  return high > 1.02 * low;
}

/** Whether all the cells of a column start like numbers, or are blank. Such a column is aligned right. */
export function holdsNumbers(rows: string[][], column: number): boolean {
  return rows.every((row) => /^([-+<>~]?\d|-?$)/.test(row[column] ?? ""));
}

const SHARINGS: Record<GpuSharing, string> = {
  turns: "take turns",
  interleaved: "overlap, each on its own stream",
  "time-sliced": "are time-sliced, as separate processes",
  "one-stream": "share one stream",
};

const ORIGINS = { measured: "measured", fitted: "fitted to the runs", assumed: "assumed, not measured" };

/** How the instances on a GPU share it, and how that is known. */
export function describeSharing({ gpu, instances, sharing, origin }: GpuUse): string {
  return `The ${instances} instances on GPU ${gpu} ${SHARINGS[sharing]} (${ORIGINS[origin]}).`;
}

const WASTED = { gpu: "its GPU", cpu: "the cores", instances: "its instances' time", client: "its threads" };

/** Why an overloaded server delivers less than its ceiling, if work that is wasted says why. */
export function describeWaste({ wasted = [] }: Point): string[] {
  const causes = wasted.map(
    ({ model = "the front end", kind, share }) => `${model} spends ${formatPercent(share)} of ${WASTED[kind]}`,
  );
  const fix = "That slows the rest, so more load can give less: drop late frames, or limit the first queue";
  return causes.length > 0
    ? [`Overloaded: ${causes.join(" and ")} on requests that only queue further on. ${fix}.`]
    : [];
}

/** The arrivals that a prediction assumed, if nobody described them. */
export function describeDefaults(scenario: Scenario): string[] {
  const traffic = untoldTraffic(scenario, TRAFFIC.even);
  const flags = Object.keys(traffic).map((key) => inFlags(`\`${key}\``));
  return flags.length > 0 ? [`This is for ${describeTraffic(traffic)}: see ${flags.join(" and ")}.`] : [];
}

/** Names what holds a point back. A limit that its load does not reach is no bottleneck. */
export function bottleneckText({ bottleneck, overloaded }: Point, isOverloaded = overloaded): string {
  const [name, ceiling] = [describeLimit(bottleneck), `${formatNumber(bottleneck.ceiling)}/s`];
  if (!Number.isFinite(bottleneck.ceiling)) return "none";
  return bottleneck.reached
    ? `${name} (${ceiling}${isOverloaded ? ": overloaded" : ""})`
    : `none (${name} from ${ceiling})`;
}
