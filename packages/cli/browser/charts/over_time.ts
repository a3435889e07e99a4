/** Monitoring over time: the load, its share of the limit and the time in the server, one above the other. */
import type { Moment, OverTime } from "@tritonsim/analysis/explain";
import { DAY_SECONDS, formatTime, isUnixTime, median } from "@tritonsim/core";
import { card, legend, note } from "../dom.ts";
import { type Spot, XyChart } from "./xy.ts";

const HEIGHT = 150;

interface Panel {
  label: string;
  tone: string;
  read: (moment: Moment) => number | undefined;
  limit?: number;
}

/** As much of a moment's date as tells it from the next. */
function tickLabel(seconds: number, step: number): string {
  if (!isUnixTime(seconds)) return `${seconds} s`;
  const text = formatTime(seconds);
  return seconds % DAY_SECONDS === 0 ? text.slice(5, 10) : text.slice(11, step < 60 ? 19 : 16);
}

/** Both ends of each moment, with a break wherever monitoring has a gap. */
function stepsOf(all: Moment[], read: Panel["read"]): Spot[] {
  const moments = all.filter((moment) => read(moment) !== undefined);
  const apart = moments.map(
    ({ startSeconds }, index) => startSeconds - (moments[index - 1]?.startSeconds ?? Number.NaN),
  );
  const usual = median(apart) ?? 0;
  return moments.flatMap((moment, index) => {
    const { startSeconds: x, seconds } = moment;
    const y = read(moment) ?? 0;
    const isAfterGap = (apart[index] ?? 0) > 3 * usual + (moments[index - 1]?.seconds ?? 0);
    return [...(isAfterGap ? [{ x, y: Number.NaN }] : []), { x, y }, { x: x + seconds, y }];
  });
}

function chartOf({ moments, fromSeconds, toSeconds, episodes, peak }: OverTime, { label, tone, read, limit }: Panel) {
  return new XyChart(HEIGHT).draw({
    xLabel: "",
    yLabel: label,
    time: { from: fromSeconds, to: toSeconds, tickLabel, label: formatTime },
    lines: [{ label, tone, points: stepsOf(moments, read), marks: "none" }],
    rings: [{ x: peak.startSeconds + peak.seconds / 2, y: read(peak) ?? 0 }],
    rule: limit === undefined ? undefined : { y: limit, label: "The limit" },
    shades: episodes.map((one) => ({ from: one.fromSeconds, to: one.toSeconds })),
  });
}

/** The charts of a time axis. */
export function overTimeCard(overTime: OverTime): HTMLElement {
  const { peak, servers, episodes, fromSeconds } = overTime;
  const panels: Panel[] = [
    { label: "Requests/s", tone: "series-0", read: ({ requestRate }) => requestRate },
    { label: "% of the limit", tone: "series-1", read: ({ share }) => share && 100 * share, limit: 100 },
    { label: "Mean server ms", tone: "series-3", read: ({ serverMs }) => serverMs },
  ];
  const keys: [string, string][] = [["The peak", "ring series-0"]];
  if (episodes.length > 0) keys.push(["At the limit", "band load-high"]);
  const zone = isUnixTime(fromSeconds) ? "Times are in UTC." : "Times are on the server's clock.";
  return card(
    "Over time",
    ...panels.filter(({ read }) => read(peak) !== undefined).map((panel) => chartOf(overTime, panel)),
    legend(keys),
    note(`${zone} Each part of the time shows its busiest moment${servers > 1 ? ", on one server" : ""}.`),
  );
}
