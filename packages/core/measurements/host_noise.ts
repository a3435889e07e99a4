/** What the host did to a measurement. */
import { definedFields } from "../collections.ts";
import { median } from "../statistics.ts";
import type { HostMeasurement, MeasuredPoint } from "./run.ts";

/** The typical noise of some points, as a profile keeps it. It is empty where none of them tells. */
export function noiseOfRun(points: readonly MeasuredPoint[]): Partial<Pick<HostMeasurement, "lostShare" | "probeMs">> {
  const typical = (figure: "lostShare" | "probeMs") => {
    const value = median(points.map(({ host }) => host?.[figure]));
    return value && Number(value.toPrecision(3));
  };
  return definedFields({ lostShare: typical("lostShare"), probeMs: typical("probeMs") });
}
