/** A day: its demand, replicas, latency and cost, over one clock. */
import { DAY_SECONDS } from "@tritonsim/core";
import type { DayChart, DayLine } from "../../report/mod.ts";
import { card, legend, note } from "../dom.ts";
import { type Line, type Plot, type TimeAxis, XyChart } from "./xy.ts";

/** A latency is drawn no higher than this many times its limit, so that one spike does not flatten the rest. */
const MOST_OF_LIMIT = 2;

function clockAxis(from: number, seconds: number): TimeAxis {
  const clock = (at: number) => new Date(1000 * at).toISOString().slice(11, 16);
  const day = (at: number) => `day ${Math.floor(at / DAY_SECONDS) - Math.floor(from / DAY_SECONDS) + 1}`;
  const isOfDays = seconds > DAY_SECONDS;
  return {
    from,
    to: from + seconds,
    tickLabel: (at) => (isOfDays && at % DAY_SECONDS === 0 ? day(at) : clock(at)),
    label: (at) => (isOfDays ? `${day(at)}, ${clock(at)}` : clock(at)),
  };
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
  const time = clockAxis(startSeconds, demand.values.length * windowSeconds);
  const chart = (title: string, yLabel: string, lines: DayLine[], rule?: Plot["rule"], small?: string) => {
    const drawn = lines.map(
      ({ label, values }, index): Line => ({
        label,
        tone: `series-${index}`,
        points: values.map((y, window) => ({ x: startSeconds + window * windowSeconds, y: y ?? 0 })),
        marks: "none",
      }),
    );
    const keys = legend(lines.map(({ label }, index) => [label, `line series-${index}`]));
    const plot = new XyChart(220).draw({ xLabel: "", yLabel, time, lines: drawn, rule });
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
    chart("Replicas", "Replicas, with those starting", replicas),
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
