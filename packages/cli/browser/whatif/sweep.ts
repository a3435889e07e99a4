/** The points of a set-up's curves. */
import type { Point } from "@tritonsim/simulator";
import { curveLevels, type LoadKind, levelBeforeOverload } from "./load.ts";
import type { Variant } from "./variant.ts";

/** Simulates a variant at the levels of its curves, and then where overload begins. It gives up once `isStale`. */
export async function sweep(variant: Variant, kind: LoadKind, isStale: () => boolean): Promise<Point[]> {
  const {
    level = 1,
    setup: { scenario, measured },
  } = variant;
  const own = await variant.predict("full");
  if ("reason" in own) return [];
  const [room] = own.room ?? [];
  const given = [...[scenario[kind] ?? 1].flat(), ...measured.flatMap((at) => at[kind] ?? [])];
  const ceiling = room && Number((room * level).toPrecision(6));
  const levels = curveLevels(kind, given, ceiling).filter((other) => other !== level);
  const points = [own.point];
  for (let next = levels.shift(); next !== undefined && !isStale(); ) {
    const other = await variant.predict("point", next);
    if ("point" in other) points.push(other.point);
    next = levels.shift() ?? ("point" in other ? levelBeforeOverload(kind, points) : undefined);
  }
  return points;
}
