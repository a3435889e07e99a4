/** A day: its demand, replicas, latency and cost, over one clock. */
import { DAY_SECONDS } from "@tritonsim/core";
import type { DayChart, DayLine } from "../../report/mod.ts";
import { card, legend, note } from "../dom.ts";
import { type Plot, xyChart } from "./xy.ts";

/** The minutes between two ticks that read well on a clock. */
const TICK_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 240, 360, 720, 1440, 2880, 10_080];

/** A latency is drawn no higher than this many times its limit, so that one spike does not flatten the rest. */
const MOST_OF_LIMIT = 2;

function clockAxis(startSeconds: number, seconds: number): NonNullable<Plot["xAxis"]> {
  const label = (x: number) => {
    const minutes = Math.floor(((startSeconds + x) % DAY_SECONDS) / 60);
    const clock = [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, "0")).join(":");
    return seconds > 2 * DAY_SECONDS ? `day ${Math.floor(x / DAY_SECONDS) + 1}` : clock;
  };
  const ticks = (most: number) => {
    const least = seconds > 2 * DAY_SECONDS ? Math.max(DAY_SECONDS, seconds / most) : seconds / most;
    const step = 60 * (TICK_MINUTES.find((minutes) => 60 * minutes >= least) ?? 20_160);
    return Array.from({ length: Math.ceil(seconds / step) + 1 }, (_, index) => index * step);
  };
  return { ticks, label };
}

/** The four charts. */
export function dayCards({
  startSeconds,
  windowSeconds,
  demand,
  replicas,
  latency,
  figure,
  limitMs,
  price,
}: DayChart): HTMLElement[] {
  const xAxis = clockAxis(startSeconds, demand.values.length * windowSeconds);
  const chart = (title: string, yLabel: string, lines: DayLine[], rule?: Plot["rule"], small?: string) => {
    const drawn = lines.map(({ values }, index) => ({
      className: `series-${index}`,
      points: values.map((y, window) => ({ x: (window + 0.5) * windowSeconds, y: y ?? 0 })),
      bare: true,
    }));
    const keys = legend(lines.map(({ label }, index) => [label, `line series-${index}`]));
    const plot = xyChart({ xLabel: "Time", yLabel, xAxis, lines: drawn, rule });
    return card(title, plot, lines.length > 1 && keys, small !== undefined && note(small));
  };
  const slowest = latency.flatMap(({ values }) => values).reduce((most: number, ms) => Math.max(most, ms ?? 0), 0);
  const topMs = limitMs === undefined ? slowest : MOST_OF_LIMIT * limitMs;
  const isCut = latency.some(({ values }) => values.some((ms) => ms === null || ms > topMs));
  const capped = latency.map(({ label, values }) => ({
    label,
    values: values.map((ms) => Math.min(topMs, ms ?? topMs)),
  }));
  const spent = replicas.map(({ label, values }) => {
    let sum = 0;
    const added = values.map((count) => {
      sum += ((count ?? 0) * (price ?? 1) * windowSeconds) / 3600;
      return sum;
    });
    return { label, values: added };
  });
  return [
    chart("Demand", demand.label, [demand]),
    chart("Replicas", "Replicas, those starting included", replicas),
    chart(
      "Latency",
      `${figure} latency (ms)`,
      capped,
      limitMs === undefined ? undefined : { y: limitMs, label: `SLO ${limitMs} ms` },
      isCut ? "The highest points are cut off, or overloaded." : undefined,
    ),
    chart("Cost", price === undefined ? "Replica-hours so far" : "Cost so far", spent),
  ];
}
