import { DAY_SECONDS, type DemandCurve, levelOfDemand } from "@tritonsim/core";

/** A curve as a function of time. One that stops a step short of whole days, as 0:00 to 23:00 does, goes back to its start. */
export class DemandLine {
  readonly isCameras: boolean;
  readonly startSeconds: number;
  readonly endSeconds: number;
  /** The first time at which it is highest. */
  readonly peakSeconds: number;
  private readonly times: number[];
  private readonly levels: number[];

  constructor(curve: DemandCurve) {
    const times = curve.map(({ seconds }) => seconds);
    const levels = curve.map(levelOfDemand);
    const [first = 0, last = 0] = [times[0], times.at(-1)];
    const wholeDays = first + DAY_SECONDS * Math.max(1, Math.ceil((last - first) / DAY_SECONDS));
    const step = times.reduce((longest, time, index) => Math.max(longest, time - (times[index - 1] ?? time)), 0);
    if (last < wholeDays && (step === 0 || last + 2 * step >= wholeDays)) {
      times.push(wholeDays);
      levels.push(levels[0] ?? 0);
    }
    this.isCameras = curve[0]?.cameras !== undefined;
    this.startSeconds = first;
    this.endSeconds = times.at(-1) ?? first;
    this.peakSeconds = times[levels.indexOf(levels.reduce((a, b) => Math.max(a, b)))] ?? first;
    this.times = times;
    this.levels = levels;
  }

  /** Requests per second, or whole cameras. */
  at(seconds: number): number {
    const { times, levels } = this;
    let [low, high] = [0, times.length - 1];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((times[middle] ?? 0) <= seconds) low = middle;
      else high = middle;
    }
    const [from = 0, to = 0, a = 0, b = 0] = [times[low], times[high], levels[low], levels[high]];
    const level = a + (b - a) * Math.min(1, Math.max(0, (seconds - from) / (to - from)));
    return this.isCameras ? Math.ceil(level - 1e-9) : level;
  }

  /** The highest level in each hour of the day, over all its days. */
  hourlyPeaks(): number[] {
    const peaks = Array.from({ length: 24 }, () => 0);
    const first = Math.ceil(this.startSeconds / 3600);
    const hours = Array.from({ length: this.endSeconds / 3600 - first + 1 }, (_, index) => 3600 * (first + index));
    for (const seconds of [...this.times, ...hours]) {
      // A level on the hour belongs to the hours on both sides.
      for (const hour of [hourOf(seconds - 0.5), hourOf(seconds)])
        peaks[hour] = Math.max(peaks[hour] ?? 0, this.at(seconds));
    }
    return peaks;
  }
}

/** The hour of the day, from 0 to 23. */
export function hourOf(seconds: number): number {
  return ((Math.floor(seconds / 3600) % 24) + 24) % 24;
}
