/** All that one calibration knows before it fits anything. It never changes. */

import { type Host, sumOf } from "@tritonsim/core";
import { lineThrough } from "./curves.ts";
import type { Evidence, TrustedPoint } from "./evidence.ts";
import { type FirstGuesses, firstGuesses } from "./first_guesses.ts";
import { type Gauges, readGauges } from "./gauges.ts";
import { type Estimate, estimateModels, type Placement, placementsOf } from "./timings.ts";
import type { Traffic } from "./traffic.ts";

/** The most points that are simulated in each evaluation. Of more, an even selection is taken. */
const MAX_POINTS = 24;

/** The runs, and what follows from them without a simulation. */
export interface CalibrationData {
  evidence: readonly Evidence[];
  traffic: Traffic;
  /** As far as it was measured or given. */
  host: Host;
  placements: Placement[];
  models: Estimate[];
  guesses: FirstGuesses;
  gauges: Gauges;
  /** Those that are simulated. */
  points: { evidence: Evidence; point: TrustedPoint }[];
}

/** Gathers the data of a calibration. */
export function calibrationData(evidence: readonly Evidence[], traffic: Traffic, host: Host): CalibrationData {
  const placements = evidence.flatMap((one) => placementsOf(one, traffic, host.gpus ?? 1));
  const all = evidence.flatMap((one) => one.points.map((point) => ({ evidence: one, point })));
  const kept = (index: number) => Math.floor((index * MAX_POINTS) / all.length);
  const models = estimateModels(placements, traffic);
  return {
    evidence,
    traffic,
    host: models.some(({ isOnDefaultStream }) => isOnDefaultStream) ? { ...host, gpuSharing: "one-stream" } : host,
    placements,
    models,
    guesses: firstGuesses(evidence),
    gauges: readGauges(evidence, placements, traffic, host.cores),
    points: all.filter((_, index) => index === 0 || kept(index) > kept(index - 1)),
  };
}

/** Whether the points are all levels of monitoring, with no load test among them. */
export function isMonitoredOnly({ points }: CalibrationData): boolean {
  return points.length > 0 && points.every(({ point }) => point.monitored);
}

/** The instances at work in a run, other clients' too, each with a weight. */
export function instancesIn(
  { placements }: CalibrationData,
  evidence: Evidence,
  weight: (placement: Placement) => number,
): number {
  return sumOf(placements, (placement) =>
    placement.evidence === evidence ? placement.instances * weight(placement) : 0,
  );
}

/** Whether some run had more than one instance on a GPU, and so shows how they share it. */
export function showsGpuSharing(data: CalibrationData): boolean {
  return data.points.some(
    ({ evidence }) => instancesIn(data, evidence, ({ onGpu }) => Number(onGpu)) > (data.host.gpus ?? 1),
  );
}

/**
 * A model that was only ever timed beside other clients may have waited for cores throughout, and a fit that starts from
 * such times concludes that it needs none. So they are also tried as they would be if every instance had been busy.
 */
function withoutCoreWaits(data: CalibrationData): CalibrationData[] {
  const scaleOf = ({ onGpu, placements }: Estimate) =>
    Math.max(
      ...placements.map(({ evidence }) => {
        const instances = instancesIn(data, evidence, (other) => Number(!other.onGpu));
        return onGpu || !evidence.run.sharedWith ? 1 : Math.min(1, (data.host.cores ?? instances / 2) / instances);
      }),
    );
  const models = data.models.map((model) => {
    const scale = scaleOf(model);
    return scale < 1
      ? { ...model, infer: model.infer.map(({ size, ms }) => ({ size, ms: scale * ms })), aloneIn: [] }
      : model;
  });
  return data.points.length > 0 && models.some((model) => !data.models.includes(model)) ? [{ ...data, models }] : [];
}

/**
 * The forms that the cost curves may take: a knot in each octave, and where only a fit can say, a line. A line cannot
 * follow real steps, and knots follow the noise.
 */
export function costForms(data: CalibrationData): CalibrationData[] {
  const mayBeLine = ({ basis, infer }: Estimate) => basis !== "batches" && basis !== "windows" && infer.length > 2;
  const asLine = (model: Estimate) => (mayBeLine(model) ? { ...model, infer: lineThrough(model.infer) } : model);
  const lines =
    data.models.some(mayBeLine) && data.points.length > 0 ? [{ ...data, models: data.models.map(asLine) }] : [];
  return [data, ...lines, ...withoutCoreWaits(data)];
}
