/** What the host did to a measurement. */
import { definedFields } from "../collections.ts";
import { counted, formatPercent } from "../format.ts";
import { median } from "../statistics.ts";
import type { HostMeasurement, MeasuredPoint } from "./run.ts";

/** Whether a host may have cost the server more than two measurements usually differ by. */
export function isBusyHost({ lostShare = 0 }: { lostShare?: number }): boolean {
  return lostShare > 0.05;
}

/** Who else used the host, as a clause. */
export function describeNoise({ cores, outsideCores, stolenCores, lostShare }: HostMeasurement): string {
  const stolen = stolenCores >= 0.01 ? ` and the hypervisor ${stolenCores.toFixed(2)}` : "";
  const took = `other processes took ${outsideCores.toFixed(2)} of the host's ${counted(cores, "core")}${stolen}`;
  return `${took}, which can cost the server ${formatPercent(lostShare)} of its speed`;
}

/** The typical noise of some points, as a profile keeps it. It is empty where none of them tells. */
export function noiseOfRun(points: readonly MeasuredPoint[]): Partial<Pick<HostMeasurement, "lostShare" | "probeMs">> {
  const typical = (figure: "lostShare" | "probeMs") => {
    const value = median(points.map(({ host }) => host?.[figure]));
    return value && Number(value.toPrecision(3));
  };
  return definedFields({ lostShare: typical("lostShare"), probeMs: typical("probeMs") });
}
