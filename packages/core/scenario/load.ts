/** What a load's settings mean, the same to the simulator and to the generator that loads a live server. */
import type { Random } from "../random.ts";
import type { Load } from "./scenario.ts";

/** The defaults of a load. Those for sequences are perf_analyzer's. */
export const LOAD_DEFAULTS = { burstSize: 8, sequenceLength: 20, sequenceLengthVariation: 20, sequences: 4 } as const;

/** How far a drifting camera's frame may come from its period, as a share of it. */
export const DRIFT = 0.05;

/** How long a load's sequences are. A camera's has no end, unless it is given one. */
export function sequenceSettings(load: Load): { sequenceLength: number; sequenceLengthVariation: number } | undefined {
  if (load.cameras !== undefined && load.sequenceLength === undefined) return undefined;
  return {
    sequenceLength: load.sequenceLength ?? LOAD_DEFAULTS.sequenceLength,
    sequenceLengthVariation: load.sequenceLengthVariation ?? LOAD_DEFAULTS.sequenceLengthVariation,
  };
}

/** Draws the number of requests in each new sequence of a load. */
export function sequenceLengths(load: Load, random: Random): () => number {
  const settings = sequenceSettings(load);
  if (!settings) return () => Number.POSITIVE_INFINITY;
  const { sequenceLength, sequenceLengthVariation } = settings;
  return () =>
    Math.max(1, Math.round(sequenceLength * (1 + (sequenceLengthVariation / 100) * (2 * random.uniform() - 1))));
}
