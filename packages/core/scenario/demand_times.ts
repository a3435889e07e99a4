/** The column of times in a demand file, as people and their tools save it. */
import { quoted } from "../format.ts";
import type { Column, Row, Table } from "../tables/mod.ts";

export const DAY_SECONDS = 86_400;

const UNITS: [name: RegExp, seconds: number][] = [
  [/^(ms|msec|milliseconds?)$/, 0.001],
  [/^(s|secs?|seconds?)$/, 1],
  [/^(mins?|minutes?)$/, 60],
  [/^(h|hrs?|hours?)$/, 3600],
  [/^(d|days?)$/, DAY_SECONDS],
];

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +/;
const DATE = /^(\d{1,4}|[a-z]{3,9})[-/. ] ?(\d{1,2}|[a-z]{3,9})[-/., ] ?(\d{1,4})(?:$|t|,? +)/;
const CLOCK =
  /^(\d\d?)(?:[:h](\d\d)?(?::(\d\d(?:[.,]\d+)?))?)? ?(?:([ap])\.?m\.?)? ?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?$/;

/** A date's three parts as written, the seconds since its midnight, and how far its zone is ahead of UTC. */
interface Moment {
  date: string[] | undefined;
  clock: number;
  zone: number;
}

function momentOf(written: string): Moment | undefined {
  const text = written.normalize("NFKC").toLowerCase().replace(WEEKDAY, "");
  const date = DATE.exec(text);
  const rest = text.slice(date?.[0].length);
  const found = CLOCK.exec(date && rest === "" ? "0" : rest);
  if (!found) return undefined;
  const [, hours, minutes = 0, seconds = "0", half, sign, zoneHours = 0, zoneMinutes = 0] = found;
  const hour = half ? (Number(hours) % 12) + (half === "p" ? 12 : 0) : Number(hours);
  const second = Number(seconds.replace(",", "."));
  const clock = 3600 * hour + 60 * Number(minutes) + second;
  if (Number(minutes) > 59 || second >= 61 || clock > DAY_SECONDS || (half && Number(hours) > 12)) return undefined;
  const zone = (sign === "-" ? -60 : 60) * (60 * Number(zoneHours) + Number(zoneMinutes));
  return { date: date?.slice(1), clock, zone };
}

/** The seconds from 1970 to a date's midnight, or NaN if there is no such date. */
function midnightOf([a = "", b = "", c = ""]: string[], isDayFirst: boolean): number {
  const isNamed = (part: string) => /^[a-z]/.test(part);
  const yearLast = isNamed(b) || (isDayFirst && !isNamed(a)) ? [c, b, a] : [c, a, b];
  const [y = "", m = "", d = ""] = /^\d{4}$/.test(a) ? [a, b, c] : yearLast;
  const year = Number(y) + (y.length <= 2 ? 2000 : 0);
  const month = isNamed(m) ? MONTHS.indexOf(m.slice(0, 3)) : Number(m) - 1;
  const ms = Date.UTC(year, month, Number(d));
  return month >= 0 && month < 12 && Number(d) >= 1 && ms < Date.UTC(year, month + 1) ? ms / 1000 : Number.NaN;
}

function spanOf(times: readonly number[]): number {
  return times.reduce((a, b) => Math.max(a, b)) - times.reduce((a, b) => Math.min(a, b));
}

/** A curve's days follow one another, which tells 1/2 and 2/2 (day first) from 2/1 and 2/2 (month first). */
function datedSeconds(moments: Moment[]): number[] {
  const firstZone = moments[0]?.zone ?? 0;
  const under = (isDayFirst: boolean) =>
    moments.map(({ date = [], clock, zone }) => midnightOf(date, isDayFirst) + clock - zone + firstZone);
  const [dayFirst, monthFirst] = [under(true), under(false)];
  const faults = (times: number[]) => times.filter(Number.isNaN).length;
  return (faults(dayFirst) - faults(monthFirst) || spanOf(dayFirst) - spanOf(monthFirst)) > 0 ? monthFirst : dayFirst;
}

/** Times of day that fall back have passed midnight, unless they are one day's in another order. */
function pastMidnights(clocks: number[]): number[] {
  const falls = clocks.map((clock, index) => clock < (clocks[index - 1] ?? 0));
  const count = falls.filter(Boolean).length;
  const isOneNight = count === 1 && (clocks.at(-1) ?? 0) <= (clocks[0] ?? 0);
  const isDistinct = new Set(clocks).size === clocks.length;
  if (2 * count > clocks.length || (isDistinct && !isOneNight)) return clocks;
  let days = 0;
  return clocks.map((clock, index) => {
    if (falls[index]) days++;
    return clock + days * DAY_SECONDS;
  });
}

/** The seconds in one unit of a column of bare numbers. */
function unitOf(table: Table, column: Column, values: number[], warn: (text: string) => void): number {
  const words = [column.unit ?? "", ...column.name.toLowerCase().split(/[^a-z]+/)];
  const [, stated] = UNITS.find(([name]) => words.some((word) => name.test(word))) ?? [];
  if (stated) return stated;
  const [most, span] = [values.reduce((a, b) => Math.max(a, b)), spanOf(values)];
  if (most - span >= 1e8) return most >= 1e11 ? 0.001 : 1;
  // A spreadsheet keeps a time as a share of a day, and a date as the days since 1900.
  const isSerial = most - span > 36_000 && most < 73_000 && span < 100 && !values.every(Number.isInteger);
  if (isSerial || (most <= 1 && span > 0.9 && values.length > 11)) return DAY_SECONDS;
  if (most <= 24) return 3600;
  const step = span / Math.max(1, values.length - 1);
  const fix = `Name the unit in the header, as in "${column.name} (s)", "${column.name} (min)" or "${column.name} (h)"`;
  for (const [name, unit] of [["hours", 3600] as const, ["minutes", 60] as const, ["seconds", 1] as const]) {
    const isWholeDays = [span, span + step].some((length) => Math.round(length * unit) % DAY_SECONDS === 0);
    if (!isWholeDays || step * unit > DAY_SECONDS / 2) continue;
    warn(`${table.path}:${table.headerLine}: the times are taken as ${name}, which makes whole days of them. ${fix}`);
    return unit;
  }
  const header = { line: table.headerLine, cells: [], section: 0 };
  throw table.error(header, `Cannot tell the unit of ${quoted(column.name)}`, fix);
}

/** Each row's time in seconds, from a midnight in the first row's zone. `date` is a column of its own for the day. */
export function secondsOf(table: Table, time: Column, date: Column | undefined, warn: (text: string) => void) {
  const { rows } = table;
  const written = (row: Row) => `${table.text(row, date)} ${table.text(row, time)}`.trim();
  const isNumber = (row: Row) => /^[\d\s'’,.]*(e\+?\d+)?$/i.test(written(row)) && !DATE.test(written(row));
  if (rows.every(isNumber)) {
    const values = rows.map((row) => table.requiredNumber(row, time));
    const unit = unitOf(table, time, values, warn);
    const seconds = values.map((value) => (unit === DAY_SECONDS ? Math.round(value * unit) : value * unit));
    return seconds.every((one) => one <= DAY_SECONDS) ? pastMidnights(seconds) : seconds;
  }
  const unreadable = (row: Row) =>
    table.error(row, `Cannot read ${quoted(written(row))} as a time`, "Write all as in 08:30 or 2026-03-01 08:30");
  const moments = rows.map((row) => {
    const moment = momentOf(written(row));
    if (!moment) throw unreadable(row);
    return moment;
  });
  if (!moments.some((one) => one.date)) return pastMidnights(moments.map(({ clock }) => clock));
  const seconds = datedSeconds(moments);
  const faulty = rows[seconds.findIndex(Number.isNaN)];
  if (faulty) throw unreadable(faulty);
  return seconds;
}
