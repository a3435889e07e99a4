/** What a profile adds to an explanation, and its text. */
import { applySettings, formatNumber, formatPercent, InputError, shellWord } from "@tritonsim/core";
import { describeLimit, describeLoad, type Point, simulate } from "@tritonsim/simulator";
import { type Explanation, type TimeSpent, timeSpent } from "@tritonsim/simulator/explain";
import { type Suggestion, suggestChanges } from "@tritonsim/simulator/plan";
import type { Findings, Table } from "../report/report.ts";
import type { Inputs } from "../scenario/inputs.ts";
import { warn } from "../terminal/output.ts";
import { stageLabel } from "./text.ts";

/** How many changes are suggested. */
const CHANGES = 3;

/** The prediction for the highest load, where its time goes, and the changes that help most. */
export interface Outlook {
  point: Point;
  timeSpent: TimeSpent[];
  changes: Suggestion[];
}

/** Simulates the inputs, and gives the last load level. */
export function predict({ repository, profile, scenario }: Inputs): Point {
  const { points, warnings } = simulate(repository, profile, scenario);
  for (const warning of warnings) warn(warning);
  const point = points.at(-1);
  if (!point) throw new InputError("Cannot predict without a load level", "Give one, as in --concurrency-range 8");
  return point;
}

/** The best single changes. Where too few of them help, the next step after the best one fills the list. */
function bestChanges({ repository, profile, scenario }: Inputs): Suggestion[] {
  const changes = suggestChanges(repository, profile, scenario, { count: CHANGES });
  for (let [last] = changes; last && changes.length < CHANGES; last = changes.at(-1)) {
    const [next] = suggestChanges(applySettings(repository, last.settings), profile, scenario, { count: 1 });
    if (next?.improves !== last.improves) break;
    const sign = next.improves === "throughput" ? 1 : -1;
    changes.push({
      ...next,
      description: `${last.description}, and ${next.description}`,
      settings: [...last.settings, ...next.settings],
      gain: last.gain + next.gain + sign * last.gain * next.gain,
    });
  }
  return changes.sort((a, b) => b.gain - a.gain);
}

/** Divides up a prediction's time, and simulates each change worth trying. */
export function outlookOf(inputs: Inputs, point: Point, explanation: Explanation): Outlook {
  return { point, timeSpent: timeSpent(point, explanation), changes: bestChanges(inputs) };
}

function withRange(value: number, [low, high]: [number, number], unit: string): string {
  return `${formatNumber(value)}${unit}${high > 1.02 * low ? ` (${formatNumber(low)}-${formatNumber(high)})` : ""}`;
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
export function changeItems({ changes }: Outlook): Findings["items"] {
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
