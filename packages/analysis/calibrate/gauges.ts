/** What the gauges of monitoring say. They count other programs too, so they are trusted only where they follow the load. */
import { clamp, lookUp, sumOf } from "@tritonsim/core";
import { busyOf, type Level, ownInferMs } from "../windows/mod.ts";
import type { Evidence } from "./evidence.ts";
import type { Placement } from "./timings.ts";
import type { Traffic } from "./traffic.ts";

/** A gauge follows the load if, over this many levels, it rises by this much and with this correlation. */
const FOLLOWS = { levels: 4, rise: 0.15, correlation: 0.9 };
/** Above this share of the cores, executions take longer and use no more. */
const CROWDED = 0.75;
/** The share of a GPU's infer phase that is taken to be the host's work. */
const ON_THE_HOST = 0.3;

/** A gauge against the work that was in progress. */
interface Reading {
  busy: number;
  gauge: number;
}

/** What a gauge shows with no load, if it follows the load. */
function idleReading(readings: readonly Reading[]): number | undefined {
  const mean = (figure: (reading: Reading) => number) => sumOf(readings, figure) / readings.length;
  const [busy, gauge] = [mean((one) => one.busy), mean((one) => one.gauge)];
  const [ofBusy, ofGauge] = [mean((one) => (one.busy - busy) ** 2), mean((one) => (one.gauge - gauge) ** 2)];
  const together = mean((one) => (one.busy - busy) * (one.gauge - gauge));
  const gauges = readings.map((one) => one.gauge);
  const follows =
    readings.length >= FOLLOWS.levels &&
    Math.max(...gauges) - Math.min(...gauges) >= FOLLOWS.rise &&
    together >= FOLLOWS.correlation * Math.sqrt(ofBusy * ofGauge);
  return follows ? Math.max(0, gauge - (together / ofBusy) * busy) : undefined;
}

function readingsOf(
  evidence: readonly Evidence[],
  placements: readonly Placement[],
  gaugeOf: (level: Level) => number | undefined,
  busyIn: (placement: Placement, level: Level) => number,
): Reading[] {
  return evidence.flatMap((one) =>
    one.points.flatMap(({ monitored }) => {
      const gauge = monitored && gaugeOf(monitored.level);
      if (!monitored || gauge === undefined) return [];
      return { gauge, busy: sumOf(placements, (own) => (own.evidence === one ? busyIn(own, monitored.level) : 0)) };
    }),
  );
}

/** The mean of a level's GPU gauges. */
export function gpuGauge({ gpus }: Pick<Level, "gpus">): number | undefined {
  const known = gpus.flatMap(({ utilization }) => utilization ?? []);
  return known.length > 0 ? sumOf(known, (share) => share) / known.length : undefined;
}

/** Each is absent where the gauge is, or cannot be used. */
export interface Gauges {
  /** What the GPUs' gauge shows with no load, where it follows the load. */
  idleGpu: number | undefined;
  /** The cores that an execution keeps busy. A gauge cannot tell models apart, and one that does not follow the load is only a bound. */
  cores: { each: number; isBound: boolean } | undefined;
}

/** Reads the gauges of the runs that are monitoring. */
export function readGauges(
  evidence: readonly Evidence[],
  placements: readonly Placement[],
  traffic: Traffic,
  hostCores: number | undefined,
): Gauges {
  const onDevice = ({ model, onGpu, instances }: Placement, { models, seconds }: Level) =>
    onGpu ? Math.min(instances, busyOf(models.get(model.name) ?? {}, seconds)) : 0;
  const onHost = ({ model, onGpu }: Placement, level: Level) => {
    const figures = level.models.get(model.name) ?? {};
    const { inputMs = 0, outputMs = 0, meanBatchSize = 1 } = figures;
    const inferMs = ownInferMs(figures, meanBatchSize, lookUp(traffic, model.name)?.calls ?? [], level);
    return busyOf({ ...figures, computeMs: inputMs + outputMs + (onGpu ? ON_THE_HOST : 1) * inferMs }, level.seconds);
  };
  const ofCpu = readingsOf(evidence, placements, (level) => level.cpuUtilization, onHost);
  const roomy = ofCpu.filter(({ gauge }) => gauge < CROWDED);
  const idle = idleReading(roomy) ?? idleReading(ofCpu);
  const used = sumOf(roomy, ({ gauge }) => gauge - (idle ?? 0));
  const each = ((hostCores ?? Number.NaN) * used) / sumOf(roomy, ({ busy }) => busy);
  return {
    idleGpu: idleReading(readingsOf(evidence, placements, gpuGauge, onDevice).filter(({ gauge }) => gauge < 0.95)),
    cores: Number.isFinite(each) ? { each: clamp(each, 0, hostCores ?? 0), isBound: idle === undefined } : undefined,
  };
}
