/** Monitoring over time: the load, its share of the limit and the time in the server, one above the other. */
import type { Moment, OverTime } from "@tritonsim/analysis/explain";
import { formatNumber, formatTime, isUnixTime, median } from "@tritonsim/core";
import { describeLimit } from "@tritonsim/simulator";
import { card, legend, note, sized, svg } from "../dom.ts";
import { tickLabel, ticks } from "./scale.ts";

const HEIGHT = 150;
const MARGIN = { top: 24, right: 14, bottom: 24, left: 42 };
const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const STEPS = [
  1,
  5,
  10,
  30,
  MINUTE,
  5 * MINUTE,
  15 * MINUTE,
  HOUR,
  3 * HOUR,
  6 * HOUR,
  DAY,
  2 * DAY,
  7 * DAY,
  28 * DAY,
];
/** The width that a label of time needs. */
const LABEL_WIDTH = 80;

interface Panel {
  label: string;
  className: string;
  read: (moment: Moment) => number | undefined;
  limit?: number;
}

/** Round moments, each with as much of its date as tells it from the next. */
function timeTicks({ fromSeconds, toSeconds }: OverTime, count: number): [seconds: number, label: string][] {
  const step = STEPS.find((one) => one * count >= toSeconds - fromSeconds) ?? 364 * DAY;
  const first = Math.ceil(fromSeconds / step);
  return Array.from({ length: Math.floor(toSeconds / step) - first + 1 }, (_, index) => {
    const seconds = (first + index) * step;
    const text = formatTime(seconds);
    if (!isUnixTime(seconds)) return [seconds, `${seconds} s`];
    return [seconds, seconds % DAY === 0 ? text.slice(0, 10) : text.slice(11, step < MINUTE ? 19 : 16)];
  });
}

/** The moments in runs with no gap between them. */
function unbroken(moments: Moment[]): Moment[][] {
  const apart = moments.map(
    ({ startSeconds }, index) => startSeconds - (moments[index - 1]?.startSeconds ?? Number.NaN),
  );
  const usual = median(apart) ?? 0;
  const runs: Moment[][] = [];
  for (const [index, moment] of moments.entries()) {
    if ((apart[index] ?? 0) <= 3 * usual + (moments[index - 1]?.seconds ?? 0)) runs.at(-1)?.push(moment);
    else runs.push([moment]);
  }
  return runs;
}

function draw(overTime: OverTime, { label, className, read, limit = 0 }: Panel, width: number): SVGElement {
  const { fromSeconds, toSeconds, episodes, peak } = overTime;
  const moments = overTime.moments.filter((moment) => read(moment) !== undefined);
  const [right, bottom] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const levels = ticks(Math.max(limit, ...moments.map((moment) => read(moment) ?? 0)), 4);
  const atX = (seconds: number) =>
    MARGIN.left + ((right - MARGIN.left) * (seconds - fromSeconds)) / (toSeconds - fromSeconds);
  const atY = (value = 0) => bottom - ((bottom - MARGIN.top) * value) / (levels.at(-1) ?? 1);
  const level = (value: number, kind: string) =>
    svg("line", { x1: MARGIN.left, x2: right, y1: atY(value), y2: atY(value), class: kind });
  const shades = episodes.map((one) =>
    svg(
      "rect",
      {
        x: atX(one.fromSeconds),
        width: Math.max(2, atX(one.toSeconds) - atX(one.fromSeconds)),
        y: MARGIN.top,
        height: bottom - MARGIN.top,
        class: "shade",
      },
      svg("title", {}, `${describeLimit(one.limit)}, from ${formatTime(one.fromSeconds)}`),
    ),
  );
  const lines = unbroken(moments).map((run) => {
    const ends = run.flatMap((moment) =>
      [0, moment.seconds].map((offset) => `${atX(moment.startSeconds + offset)},${atY(read(moment))}`),
    );
    return svg("polyline", { points: ends.join(" "), class: `line ${className}` });
  });
  const times = timeTicks(overTime, (right - MARGIN.left) / LABEL_WIDTH).filter(
    ([seconds]) => atX(seconds) < width - LABEL_WIDTH / 2.5,
  );
  return svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": `${label} over time` },
    ...shades,
    ...levels.flatMap((value) => [
      level(value, value === 0 ? "axis" : "grid"),
      svg("text", { x: MARGIN.left - 7, y: atY(value) + 4, "text-anchor": "end" }, tickLabel(value)),
    ]),
    ...times.map(([seconds, text]) => svg("text", { x: atX(seconds), y: bottom + 17, "text-anchor": "middle" }, text)),
    svg("text", { x: 0, y: 12, class: "title" }, label),
    limit > 0 && level(limit, "rule"),
    ...lines,
    svg(
      "circle",
      { cx: atX(peak.startSeconds + peak.seconds / 2), cy: atY(read(peak)), r: 6, class: "ring" },
      svg("title", {}, `${formatTime(peak.startSeconds)}\n${label}: ${formatNumber(read(peak) ?? Number.NaN)}`),
    ),
  );
}

/** The charts of a time axis. */
export function overTimeCard(overTime: OverTime): HTMLElement {
  const { peak, servers, episodes, fromSeconds } = overTime;
  const panels: Panel[] = [
    { label: "Requests/s", className: "series-0", read: ({ requestRate }) => requestRate },
    { label: "Share of the limit, %", className: "series-1", read: ({ share }) => share && 100 * share, limit: 100 },
    { label: "Mean time in the server, ms", className: "series-3", read: ({ serverMs }) => serverMs },
  ];
  const keys: [string, string][] = [["The peak", "ring series-0"]];
  if (episodes.length > 0) keys.push(["At the limit", "shade"]);
  const zone = isUnixTime(fromSeconds) ? "Times are in UTC." : "Times are on the server's clock.";
  return card(
    "Over time",
    ...panels
      .filter(({ read }) => read(peak) !== undefined)
      .map((panel) => sized(HEIGHT, (width) => draw(overTime, panel, width))),
    legend(keys),
    note(`${zone} Each part of the time shows its busiest moment${servers > 1 ? ", on one server" : ""}.`),
  );
}
