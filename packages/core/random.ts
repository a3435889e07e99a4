/** MurmurHash3's finaliser: every input bit reaches every output bit. */
function scramble(value: number): number {
  let mixed = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return mixed ^ (mixed >>> 16);
}

/**
 * A stream of random numbers (xoshiro128**, by Blackman and Vigna). Each source of chance has a stream of its own, keyed
 * by name, so a change to one model leaves the arrivals and every other model's draws as they were.
 */
export class Random {
  private a: number;
  private b: number;
  private c: number;
  private d: number;
  private spareNormal = Number.NaN;

  constructor(seed: number, name: string) {
    let hash = scramble(seed);
    for (let index = 0; index < name.length; index++) hash = scramble(hash ^ name.charCodeAt(index)) + index;
    const word = (index: number) => scramble(hash + Math.imul(index, 0x9e3779b9));
    [this.a, this.b, this.c, this.d] = [word(1), word(2), word(3), word(4)];
  }

  /** Between 0 and 1, both excluded. */
  uniform(): number {
    const { a, b } = this;
    const c = this.c ^ a;
    const d = this.d ^ b;
    this.a = a ^ d;
    this.b = b ^ c;
    this.c = c ^ (b << 9);
    this.d = (d << 11) | (d >>> 21);
    const times5 = Math.imul(b, 5);
    return ((Math.imul((times5 << 7) | (times5 >>> 25), 9) >>> 0) + 0.5) * 2 ** -32;
  }

  /** With a mean of 1. */
  exponential(): number {
    return -Math.log(this.uniform());
  }

  /** With a mean of 0 and a standard deviation of 1, by Marsaglia's polar method. */
  normal(): number {
    const spare = this.spareNormal;
    if (!Number.isNaN(spare)) {
      this.spareNormal = Number.NaN;
      return spare;
    }
    for (;;) {
      const x = 2 * this.uniform() - 1;
      const y = 2 * this.uniform() - 1;
      const square = x * x + y * y;
      if (square >= 1) continue;
      const scale = Math.sqrt((-2 * Math.log(square)) / square);
      this.spareNormal = y * scale;
      return x * scale;
    }
  }

  /** With a mean of 1, where `sigma` is the standard deviation of its logarithm. */
  lognormal(sigma: number): number {
    return sigma === 0 ? 1 : Math.exp(sigma * (this.normal() - sigma / 2));
  }

  /** One of the two whole numbers around `mean`, so that the mean is kept. */
  round(mean: number): number {
    const floor = Math.floor(mean);
    return floor < mean && this.uniform() < mean - floor ? floor + 1 : floor;
  }

  /** A Poisson count. Above a mean of 50 it is drawn from the normal approximation. */
  poisson(mean: number): number {
    if (mean > 50) return Math.max(0, Math.round(mean + Math.sqrt(mean) * this.normal()));
    let count = 0;
    let term = Math.exp(-mean);
    for (let left = this.uniform() - term; left > 0 && term > 0; left -= term) term *= mean / ++count;
    return count;
  }

  /** The index of the first of some rising cumulative shares, ending in 1, that a draw falls under. */
  pick(cumulative: readonly number[]): number {
    const draw = this.uniform();
    let low = 0;
    for (let high = cumulative.length - 1; low < high; ) {
      const middle = (low + high) >> 1;
      if (draw < (cumulative[middle] ?? 1)) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}

/** The `sigma` of a lognormal whose standard deviation is `spread` times its mean. */
export function lognormalSigma(spread: number): number {
  return Math.sqrt(Math.log1p(spread * spread));
}

/** Weights as the cumulative shares that {@link Random.pick} takes. */
export function cumulativeShares(weights: readonly number[]): number[] {
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  let sum = 0;
  return weights.map((weight) => {
    sum += weight;
    return sum / total;
  });
}
