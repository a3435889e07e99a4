/** A prediction in words and a few large figures. */

import { describeLoad, formatNumber, formatPercent } from "@tritonsim/core";
import { describeLimit, type Point, type Range, sloMisses } from "@tritonsim/simulator";
import { isWide } from "../../figures.ts";
import { inFlags } from "../../option_names.ts";
import { breakable, html } from "../dom.ts";
import type { Outcome, Variant } from "../whatif/mod.ts";

/** The answer in one sentence. */
export function headlineOf(name: string, point: Point): string {
  const { throughput, latencyMs, bottleneck, overloaded } = point;
  const [rate, load] = [`${formatNumber(throughput)} items/s`, describeLoad(point)];
  if (overloaded)
    return `${name} is overloaded with ${load}: it serves ${rate}, held back by ${describeLimit(bottleneck)}`;
  if (!Number.isFinite(latencyMs.p99)) return `${name} answers nothing with ${load}`;
  return `${name} serves ${rate} with ${load}, at a p99 of ${formatNumber(latencyMs.p99)} ms`;
}

/** The same in a few words, to keep in view beside the sliders. */
export function briefOf({ throughput, latencyMs, overloaded }: Point): string {
  return `${formatNumber(throughput)} items/s, ${overloaded ? "overloaded" : `p99 ${formatNumber(latencyMs.p99)} ms`}`;
}

function tile(label: string, value: string, unit: string, detail: string): HTMLElement {
  const figure = html(
    "dd",
    { class: unit ? "figure" : "words" },
    html("b", {}, ...breakable(value)),
    unit && ` ${unit}`,
  );
  return html(
    "div",
    { class: "card tile", "data-figure": label },
    html("dt", {}, label),
    figure,
    html("dd", { class: "note" }, detail),
  );
}

/** Throughput, latency and the bottleneck. */
export function tiles(point: Point): HTMLElement {
  const { throughput, throughputRange, latencyMs, latencyRangeMs, bottleneck, overloaded } = point;
  const range = ([low, high]: Range) =>
    isWide([low, high]) ? `90% range ${formatNumber(low)}\u00a0to\u00a0${formatNumber(high)}` : "";
  const latency = (label: string, key: "mean" | "p99") =>
    overloaded
      ? tile(label, "No bound", "", "The queue keeps growing")
      : tile(label, formatNumber(latencyMs[key]), "ms", range(latencyRangeMs[key]));
  const ceiling = `Ceiling ${formatNumber(bottleneck.ceiling)} items/s, ${bottleneck.reached ? "reached" : "not reached"}`;
  return html(
    "dl",
    { class: "tiles" },
    tile("Throughput", formatNumber(throughput), "items/s", range(throughputRange)),
    latency("Mean latency", "mean"),
    latency("p99 latency", "p99"),
    tile("Bottleneck", describeLimit(bottleneck), "", ceiling),
  );
}

/** Something to know before acting on the figures. */
export function notice(tone: "bad" | "good" | "plain", text: string): HTMLElement {
  return html("p", { class: `notice ${tone}` }, `${text}.`);
}

function pastEngines({ models, changes }: Variant): string[] {
  return models.flatMap(({ name, backend, config }) =>
    backend === "tensorrt" && (changes.get(`${name}.max_batch_size`) ?? 0) > config.max_batch_size
      ? `Triton loads ${name} only if its engine was built for batches that large`
      : [],
  );
}

/** Overload, drops, the SLO's verdict, and what the prediction rests on. */
export function notices(variant: Variant, { point, warnings }: Outcome): HTMLElement[] {
  const { scenario, profile } = variant.setup;
  const misses = scenario.slo && sloMisses(point, scenario.slo);
  const [leastCertain] = point.doubts;
  const bad = [
    point.overloaded &&
      "Requests come faster than they are answered, so latency only grows. Lower the load, or relieve the bottleneck",
    point.droppedShare > 0 && `${formatPercent(point.droppedShare, 1)} of requests are refused or dropped`,
    misses?.length && `The SLO is missed: ${misses.join("; ")}`,
  ];
  const plain = [
    ...warnings.map(inFlags),
    ...pastEngines(variant),
    profile.origin === "assumed" && "The profile's costs are assumed, not measured",
    leastCertain &&
      leastCertain.throughput >= 0.03 &&
      `Least certain: ${leastCertain.reason} (${formatPercent(leastCertain.throughput)} of throughput)`,
  ];
  return [
    ...bad.flatMap((text) => (text ? notice("bad", text) : [])),
    ...(misses?.length === 0 ? [notice("good", "The SLO is met")] : []),
    ...plain.flatMap((text) => (text ? notice("plain", text) : [])),
  ];
}
