import {
  type Arrival,
  DRIFT,
  InputError,
  LOAD_DEFAULTS,
  type Load,
  levelsOf,
  Random,
  type RequestKind,
  type Scenario,
} from "@tritonsim/core";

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

function* atRate(rate: number, load: Load, sources: number, random: Random): Generator<Send> {
  const { distribution = "constant", burstSize = LOAD_DEFAULTS.burstSize } = load;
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

/** A scenario's load levels, in its order. A rate has at least one source for each of the `clients`. */
export function loadLevels(scenario: Scenario, clients: number): LoadLevel[] {
  const { arrivals = [], fps = 1, cameraTiming, seed = 1 } = scenario;
  const sources = Math.max(clients, scenario.sequences ?? LOAD_DEFAULTS.sequences);
  const dropAt = scenario.lateFrames === "drop" ? (scenario.framesInFlight ?? 1) : undefined;
  return levelsOf(scenario).map((level) => {
    if (level.kind === "arrivals") return recorded(arrivals, sources);
    if (level.kind === "concurrency") return { concurrency: level.concurrency };
    const { requestRate } = level;
    const random = new Random(seed, "arrivals");
    if (level.kind === "rate")
      return { requestRate, schedule: { sends: atRate(requestRate, scenario, sources, random) } };
    const { cameras } = level;
    return { requestRate, cameras, schedule: { sends: fromCameras(cameras, fps, cameraTiming, random), dropAt } };
  });
}
