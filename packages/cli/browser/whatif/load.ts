/** The load as one axis: what it counts, and the levels at which a curve is drawn. */
import type { Load } from "@tritonsim/core";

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

/** The levels that a load names. */
export function ownLevels(load: Load): number[] {
  const kind = loadKind(load);
  return kind ? [load[kind] ?? 1].flat() : [];
}

/** The levels of a curve, rising. A few given ones get others around them, so that the curve shows its shape. */
export function curveLevels(kind: LoadKind, given: number[]): number[] {
  const top = Math.max(...given);
  const shares =
    kind === "concurrency" ? [0, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1, 1.5, 2] : [0.2, 0.4, 0.6, 0.8, 1.2, 1.5];
  const around = shares.map((share) => {
    if (kind === "requestRate") return Math.max(0.001, Number((share * top).toPrecision(2)));
    return Math.max(1, Math.round(share * (kind === "concurrency" ? Math.max(8, top) : top)));
  });
  const own = [...new Set(given)].sort((a, b) => a - b);
  const stride = Math.ceil(own.length / MAX_LEVELS);
  const kept = own.filter((level, index) => index % stride === 0 || level === top);
  return [...new Set(own.length >= 6 ? kept : [...kept, ...around])].sort((a, b) => a - b);
}
