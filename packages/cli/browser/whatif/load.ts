/** The load as one axis: what it counts, and the levels at which a curve is drawn. */
import { type Load, SCENARIO_LIMITS } from "@tritonsim/core";
import type { Point } from "@tritonsim/simulator";

/** The field of a scenario, a point or a measurement that holds its level. */
export type LoadKind = "concurrency" | "requestRate" | "cameras";

/** What each kind is called, with its unit. */
export const LOAD_LABELS: Record<LoadKind, string> = {
  concurrency: "Concurrency (requests in flight)",
  requestRate: "Offered load (requests/s)",
  cameras: "Cameras",
};

/** The most of a scenario's own levels that a curve is drawn through. */
const MAX_LEVELS = 16;

/** What a load counts. Scripted arrivals have no level. */
export function loadKind(load: Load): LoadKind | undefined {
  if (load.arrivals) return undefined;
  if (load.cameras !== undefined) return "cameras";
  return load.requestRate === undefined ? "concurrency" : "requestRate";
}

/** The nearest level that reads well. */
function roundLevel(kind: LoadKind, level: number): number {
  if (kind === "requestRate")
    return Math.min(SCENARIO_LIMITS.requestRate, Math.max(0.001, Number(level.toPrecision(3))));
  return Math.min(SCENARIO_LIMITS.concurrency, Math.max(1, Math.round(level)));
}

/**
 * The levels of a curve, rising: the given ones, and others around them that show its shape. An open load's go past
 * `ceiling`, the level at which a limit is used up.
 */
export function curveLevels(kind: LoadKind, given: number[], ceiling?: number): number[] {
  const own = [...new Set(given)].sort((a, b) => a - b);
  const top = own.at(-1) ?? 1;
  const stride = Math.ceil(own.length / MAX_LEVELS);
  const kept = own.filter((level, index) => index % stride === 0 || level === top);
  const around =
    kind === "concurrency"
      ? (own.length >= 6 ? [] : [0, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1, 1.5, 2]).map(
          (share) => share * Math.max(8, top),
        )
      : [0.1, 0.3, 0.5, 0.7, 0.85, 1.02, 1.25].map((share) => share * (ceiling ?? top));
  const past = kind === "cameras" && ceiling !== undefined ? [Math.floor(ceiling) + 1] : [];
  return [...new Set([...kept, ...[...around, ...past].map((level) => roundLevel(kind, level))])].sort((a, b) => a - b);
}

/** Rates this close together need none between them. */
const CLOSE_RATES = 1.05;

/** The level to try next in the search for where overload begins, unless these points already pin that. */
export function levelBeforeOverload(kind: LoadKind, points: Point[]): number | undefined {
  const levels = (isOverloaded: boolean) =>
    points.flatMap((point) => (point.overloaded === isOverloaded ? (point[kind] ?? []) : []));
  const high = Math.min(...levels(true));
  const low = Math.max(0, ...levels(false).filter((level) => level < high));
  if (!Number.isFinite(high) || (kind === "requestRate" && (low === 0 || high <= CLOSE_RATES * low))) return undefined;
  const middle = roundLevel(kind, (low + high) / 2);
  return middle > low && middle < high ? middle : undefined;
}
