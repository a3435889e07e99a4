import type { Unknown } from "./least_squares.ts";

/** The values of all unknowns. */
export type Values = readonly number[];

/** One unknown, and how to read it in its own unit. */
export interface Handle {
  index: number;
  read: (values: Values) => number;
}

/** The unknowns of one fit, as they are declared. */
export class Unknowns {
  readonly list: Unknown[] = [];

  /** A quantity above 0, known to within a factor of about e^sigma. */
  scale(prior: number, sigma: number, step = Math.min(sigma, 0.6)): Handle {
    const centre = Math.log(Math.max(prior, 1e-4));
    return this.add({ prior: centre, sigma, step, min: centre - 5 * sigma, max: centre + 5 * sigma }, Math.exp);
  }

  /** A quantity from 0 to `max`. */
  share(prior: number, sigma: number, max = 1): Handle {
    return this.add({ prior, sigma, step: Math.min(0.1, sigma), min: 0, max }, (value) => value);
  }

  private add(unknown: Unknown, unit: (value: number) => number): Handle {
    const index = this.list.push(unknown) - 1;
    return { index, read: (values) => unit(values[index] ?? unknown.prior) };
  }
}
