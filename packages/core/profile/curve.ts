import { InputError } from "../errors.ts";
import type { Curve, Phase, PhaseDetail, Rows } from "./profile.ts";

/** The longest time that a cost may give for one item: an hour. */
export const MAX_COST_MS = 3_600_000;

const TERM = /^(\d+\.?\d*(?:e[-+]?\d+)?|\.\d+)?(\*?n)?$/;

/** Reads a line such as `12+1.5n`, `4n` or `7`, or gives nothing if the text is not one. */
export function parseLine(text: string): { base: number; perItem: number } | undefined {
  if (text.length > 100 || /\d\s+\d/.test(text)) return undefined;
  const line = { base: 0, perItem: 0 };
  for (const term of text
    .toLowerCase()
    .replace(/\s/g, "")
    .split(/(?<!e)\+/)) {
    const [, factor, n] = TERM.exec(term) ?? [];
    if (factor === undefined && n !== "n") return undefined;
    line[n ? "perItem" : "base"] += Number(factor ?? 1);
  }
  return line.base + line.perItem <= MAX_COST_MS ? line : undefined;
}

function tableFunction(table: Record<string, number>, steps: boolean): (n: number) => number {
  const points = Object.entries(table)
    .map(([size, value]) => ({ size: Number(size), value }))
    .sort((a, b) => a.size - b.size);
  return (n) => {
    const found = points.findIndex(({ size }) => size >= n);
    const index = found < 0 ? points.length - 1 : found;
    const point = points[index];
    if (!point) return 0;
    const other = points[index === 0 ? 1 : index - 1];
    // One size says nothing about batching, so none is assumed to pay.
    if (!other) return point.value * Math.max(1, n / point.size);
    if (steps && found >= 0) return point.value;
    const slope = (point.value - other.value) / (point.size - other.size);
    if (found < 0) return point.value + Math.max(slope, 0) * (n - point.size);
    const value = point.value + slope * (n - point.size);
    return index === 0 ? Math.min(point.value, Math.max(value, (point.value * n) / point.size)) : value;
  };
}

/** A curve as a function of the number of items. */
export function curveFunction(curve: Curve, steps = false): (n: number) => number {
  if (typeof curve === "number") return () => curve;
  if (typeof curve !== "string") return tableFunction(curve, steps);
  const line = parseLine(curve);
  if (!line) throw new InputError(`Cannot read the cost "${curve}"`, "Write milliseconds for n items, as in 12+1.5n");
  return (n) => line.base + line.perItem * n;
}

function isDetail(phase: Phase): phase is PhaseDetail {
  return typeof phase === "object" && "ms" in phase;
}

/** A phase in its long form. An absent one takes no time. */
export function phaseDetail(phase: Phase = 0): PhaseDetail {
  return isDetail(phase) ? phase : { ms: phase };
}

/** The mean number of rows. */
export function meanRows(rows: Rows = 1): number {
  if (typeof rows === "number") return rows;
  if ("poisson" in rows) return rows.poisson;
  const entries = Object.entries(rows.weights);
  const total = entries.reduce((sum, [, weight]) => sum + weight, 0);
  return entries.reduce((sum, [count, weight]) => sum + (Number(count) * weight) / total, 0);
}
