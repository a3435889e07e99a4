const BITS_PER_OCTAVE = 8;
const LOWEST_EXPONENT = -14;
const OCTAVES = 48;
const BUCKETS = OCTAVES << BITS_PER_OCTAVE;

/**
 * Quantiles of any number of values in a fixed space. A bucket is at most 0.4% wide and stands for the mean of what fell
 * into it, so a value that never varies comes back exactly.
 */
export class Histogram {
  count = 0;
  sum = 0;
  /** A count and a sum for each bucket. */
  private readonly cells = new Float64Array(2 * BUCKETS);
  private lowest = BUCKETS;
  /** A float's exponent and leading digits, read as an integer, are a logarithmic scale. */
  private readonly float = new Float32Array(1);
  private readonly bits = new Int32Array(this.float.buffer);

  add(value: number): void {
    this.float[0] = value;
    const scaled = ((this.bits[0] ?? 0) >> (23 - BITS_PER_OCTAVE)) - ((127 + LOWEST_EXPONENT) << BITS_PER_OCTAVE);
    const bucket = Math.min(Math.max(scaled, 0), BUCKETS - 1);
    const { cells } = this;
    cells[2 * bucket] = (cells[2 * bucket] ?? 0) + 1;
    cells[2 * bucket + 1] = (cells[2 * bucket + 1] ?? 0) + value;
    if (bucket < this.lowest) this.lowest = bucket;
    this.count++;
    this.sum += value;
  }

  /** The value that perf_analyzer would report for a share from 0 to 1: the nearest rank, not interpolated. */
  quantile(share: number): number {
    let left = Math.round(share * (this.count - 1));
    for (let bucket = this.lowest; bucket < BUCKETS; bucket++) {
      const count = this.cells[2 * bucket] ?? 0;
      if (left < count) return (this.cells[2 * bucket + 1] ?? 0) / count;
      left -= count;
    }
    return Number.NaN;
  }
}
