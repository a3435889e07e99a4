/** What monitoring shows over time, in words. */
import type { OverTime } from "@tritonsim/analysis/explain";
import {
  counted,
  formatDuration,
  formatNumber,
  formatPercent,
  formatTime,
  groupBy,
  highest,
  sumOf,
} from "@tritonsim/core";
import { describeLimit } from "@tritonsim/simulator";
import type { Table } from "../report/mod.ts";
import { paint, table } from "../terminal/mod.ts";
import { wrap } from "./text.ts";

/** The most episodes that are listed. */
const LISTED = 8;

const lengthOf = ({ fromSeconds, toSeconds }: { fromSeconds: number; toSeconds: number }) => toSeconds - fromSeconds;

/** More traffic, as in "35% more" or "4.2 times the". */
function more(room: number): string {
  return room < 2 ? `${formatPercent(Math.max(0, room))} more` : `${Number((room + 1).toPrecision(2))} times as much`;
}

/** The answer in a sentence. */
export function overTimeVerdict({ episodes, idleShare, peak, room }: OverTime): string {
  if (idleShare !== undefined)
    return `The server was nearly idle throughout: no model's instances were over ${formatPercent(idleShare)} busy, so it needs no change.`;
  const byLimit = [...groupBy(episodes, ({ limit }) => describeLimit(limit))];
  const [name] = highest(byLimit, ([, own]) => sumOf(own, lengthOf)) ?? [];
  if (name !== undefined) {
    const times = episodes.length === 1 ? "once" : `${episodes.length} times`;
    return `The limit was reached ${times}, for ${formatDuration(sumOf(episodes, lengthOf))} in all: ${byLimit.length > 1 ? "mostly " : ""}${name}.`;
  }
  if (!peak.limit || room === undefined) return "No limit was reached: requests never piled up before a model.";
  return `No limit was reached. The peak left room for ${more(room)} traffic; the limit is then ${describeLimit(peak.limit)}.`;
}

/** The time that is covered, and the peak. */
export function overTimeFacts(overTime: OverTime): string[] {
  const { fromSeconds, servers, peak, roomRange, idleShare, episodes } = overTime;
  const [of, on] = servers > 1 ? [` of ${counted(servers, "server")}`, ` on ${peak.server}`] : ["", ""];
  const share =
    peak.limit && peak.share && idleShare === undefined
      ? `, ${formatPercent(peak.share)} of the limit of ${describeLimit(peak.limit)}`
      : "";
  const room = roomRange && episodes.length === 0 ? `from ${more(roomRange[0])} to ${more(roomRange[1])}` : undefined;
  const caveat =
    idleShare === undefined
      ? "Latency rises well before the limit"
      : "Most of that is assumed, since such light traffic shows little of batches or of the limit";
  return [
    `The monitoring${of} covers ${formatDuration(lengthOf(overTime))} from ${formatTime(fromSeconds)}.`,
    `The peak was at ${formatTime(peak.startSeconds)}${on}: ${formatNumber(peak.requestRate)} requests/s for ${formatDuration(peak.seconds)}${share}.`,
    ...(room ? [`The room at the peak is ${room} (90% range). ${caveat}.`] : []),
  ];
}

/** The longest times at a limit, in order of time. */
export function episodesTable({ episodes }: OverTime): Table {
  const longest = new Set(episodes.toSorted((a, b) => lengthOf(b) - lengthOf(a)).slice(0, LISTED));
  const rows = episodes
    .filter((one) => longest.has(one))
    .map((one) => [
      describeLimit(one.limit),
      formatTime(one.fromSeconds),
      formatDuration(lengthOf(one)),
      formatNumber(one.requestRate),
      formatNumber(one.serverMs),
      String(one.failures),
    ]);
  const heading = `At the limit${episodes.length > LISTED ? `: the ${LISTED} longest times of ${episodes.length}` : ""}`;
  return { heading, header: ["Limit", "From", "For", "Requests/s", "Server ms", "Failed"], rows };
}

/** All of it, for a terminal. */
export function overTimeText(overTime: OverTime): string {
  const { heading, header, rows } = episodesTable(overTime);
  const summary = [
    paint("bold", wrap(overTimeVerdict(overTime), "", "  ")),
    ...overTimeFacts(overTime).map((fact) => wrap(fact)),
  ];
  return [summary.join("\n"), ...(rows.length > 0 ? [`${paint("bold", heading)}\n${table(header, rows)}`] : [])].join(
    "\n\n",
  );
}
