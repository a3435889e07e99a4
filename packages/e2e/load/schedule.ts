import { type Arrival, InputError, type Load, type RequestKind, type Scenario } from "@tritonsim/core";
import { Random } from "@tritonsim/simulator/engine";

/** One planned request. */
export interface Send {
  /** From the start of the level. */
  atMs: number;
  /** The camera or sequence that it belongs to. */
  source: number;
  kind?: RequestKind;
}

/** When an open loop sends. */
export interface Schedule {
  /** By rising time, and endless unless recorded. */
  sends: Iterable<Send>;
  /** The length of recorded arrivals. */
  durationMs?: number;
  /** The unanswered requests at which a source drops its next. */
  dropAt?: number;
}

/** One load level: a closed loop, or an open one with its mean rate. */
export type LoadLevel = { concurrency: number } | { requestRate: number; cameras?: number; schedule: Schedule };

/** How far a drifting camera's frame may come from its period, as in the simulator. */
const DRIFT = 0.05;

function* atRate(rate: number, load: Load, sources: number, random: Random): Generator<Send> {
  const { distribution = "constant", burstSize = 8 } = load;
  const together = distribution === "bursty" ? burstSize : 1;
  for (let atMs = 0, sent = 0; ; ) {
    for (let index = 0; index < together; index++) yield { atMs, source: sent++ % sources };
    atMs += ((1000 * together) / rate) * (distribution === "constant" ? 1 : random.exponential());
  }
}

function* fromCameras(count: number, fps: number, timing: Load["cameraTiming"], random: Random): Generator<Send> {
  const gapMs = 1000 / fps;
  const cameras = Array.from({ length: count }, (_, source) => ({
    source,
    atMs: gapMs * (timing === "synchronized" ? 0 : timing === "drifting" ? random.uniform() : source / count),
  }));
  const nextGapMs = () => gapMs * (timing === "drifting" ? 1 + DRIFT * (2 * random.uniform() - 1) : 1);
  for (let endMs = gapMs; ; endMs += gapMs) {
    const round: Send[] = [];
    for (const camera of cameras) {
      for (; camera.atMs < endMs; camera.atMs += nextGapMs()) round.push({ atMs: camera.atMs, source: camera.source });
    }
    yield* round.sort((a, b) => a.atMs - b.atMs);
  }
}

function recorded(arrivals: Arrival[], sources: number): LoadLevel {
  const sorted = arrivals.toSorted((a, b) => a.arrivalMs - b.arrivalMs);
  const firstMs = sorted[0]?.arrivalMs ?? 0;
  const sends = sorted.map(({ arrivalMs, sequenceId, ...kind }, index) => {
    if (sequenceId === undefined) return { atMs: arrivalMs - firstMs, source: index % sources, kind };
    throw new InputError("Cannot replay recorded sequences", "Leave the sequence ids out, or use cameras or a rate");
  });
  const durationMs = sends.at(-1)?.atMs ?? 0;
  const requestRate = Number(((1000 * sends.length) / Math.max(1, durationMs)).toPrecision(4));
  return { requestRate, schedule: { sends, durationMs } };
}

/** How long a load's sequences are, with perf_analyzer's defaults. A camera's has no end, unless it is given one. */
export function sequenceSettings(load: Load): { sequenceLength: number; sequenceLengthVariation: number } | undefined {
  if (load.cameras !== undefined && load.sequenceLength === undefined) return undefined;
  const { sequenceLength = 20, sequenceLengthVariation = 20 } = load;
  return { sequenceLength, sequenceLengthVariation };
}

/** A scenario's load levels, in its order. A rate has at least one source for each of the `clients`. */
export function loadLevels(scenario: Scenario, clients: number): LoadLevel[] {
  const { concurrency, requestRate, cameras, fps, arrivals, seed = 1 } = scenario;
  if ([concurrency, requestRate, cameras, arrivals].filter((load) => load !== undefined).length > 1) {
    throw new InputError("Cannot use two kinds of load", "Give one of concurrency, request rate, cameras and arrivals");
  }
  const sources = Math.max(clients, scenario.sequences ?? 4);
  const random = () => new Random(seed, "arrivals");
  if (arrivals) return [recorded(arrivals, sources)];
  if (requestRate !== undefined) {
    return [requestRate]
      .flat()
      .map((rate) => ({ requestRate: rate, schedule: { sends: atRate(rate, scenario, sources, random()) } }));
  }
  if (cameras === undefined) return [concurrency ?? 1].flat().map((level) => ({ concurrency: level }));
  if (fps === undefined) throw new InputError("Cannot use cameras without their frame rate", "Add --fps");
  const dropAt = scenario.lateFrames === "drop" ? (scenario.framesInFlight ?? 1) : undefined;
  return [cameras].flat().map((count) => ({
    requestRate: count * fps,
    cameras: count,
    schedule: { sends: fromCameras(count, fps, scenario.cameraTiming, random()), dropAt },
  }));
}
