/** What a profile adds to an explanation, in words. */
import { describeLoad, formatNumber, formatPercent, shellWord } from "@tritonsim/core";
import { describeLimit, type Point, type Range } from "@tritonsim/simulator";
import { isWide } from "../figures.ts";
import type { Findings, Table } from "../report/mod.ts";
import type { Outlook } from "./outlook.ts";
import { stageLabel } from "./text.ts";

function withRange(value: number, range: Range, unit: string): string {
  const [low, high] = range.map(formatNumber);
  const spread = Number.isFinite(range[1]) ? `${low}-${high}` : `${low} or more`;
  return `${formatNumber(value)}${unit}${isWide(range) ? ` (${spread})` : ""}`;
}

function figures({ throughput, throughputRange, latencyMs, latencyRangeMs, overloaded }: Point): string {
  const latency = overloaded ? "overloaded" : `p95 ${withRange(latencyMs.p95, latencyRangeMs.p95, " ms")}`;
  return `${withRange(throughput, throughputRange, "/s")}, ${latency}`;
}

/** Where the time goes, in milliseconds for one request. */
export function timeTable({ point, timeSpent }: Outlook): Table {
  const row = (name: string, ...times: number[]) => {
    const total = times.reduce((sum, time) => sum + time, 0);
    return [
      name,
      ...times.map((time) => (time > 0 ? formatNumber(time) : "-")),
      formatPercent(total / point.latencyMs.mean),
    ];
  };
  const outside = point.transportMs + point.clientMs;
  return {
    heading: `Where a request's time goes, predicted at ${describeLoad(point)}: ${figures(point)}`,
    header: ["Part", "Queue ms", "Work ms", "GPU wait ms", "Calls ms", "Of the mean"],
    rows: [
      ...timeSpent.map((part) => row(stageLabel(part), part.queueMs, part.workMs, part.gpuWaitMs, part.callWaitMs)),
      ...(outside > 0 ? [row("transport and client", 0, outside, 0, 0)] : []),
    ],
  };
}

/** Each change as a sentence, with the flags that try it in `simulate`. */
export function changeItems({ changes, isUntried }: Outlook): Findings["items"] {
  if (isUntried) return [];
  if (changes.length === 0) {
    return [{ text: "No single change to instances or batching gains 2%. tritonsim plan tries them together." }];
  }
  return changes.map(({ description, settings, point, improves, gain }) => {
    const effect =
      improves === "throughput" ? `${formatPercent(gain)} more throughput` : `${formatPercent(gain)} less latency`;
    return {
      text: `${description}: ${figures(point)}. That is ${effect}; the limit is then ${describeLimit(point.bottleneck)}.`,
      command: settings.map((setting) => `--set ${shellWord(setting)}`).join(" "),
    };
  });
}
