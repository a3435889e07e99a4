/**
 * Levenberg-Marquardt with priors, for residuals that come from a simulation. Such residuals are rough on a small scale,
 * which the usual libraries do not allow for: here slopes are taken over wide steps, and averaged over iterations.
 */
import { clamp } from "@tritonsim/core";

/** One unknown. Its prior is normal, and it never leaves its bounds. */
export interface Unknown {
  prior: number;
  sigma: number;
  /** The distance over which a slope is taken. */
  step: number;
  min: number;
  max: number;
}

/** The residuals at some values, each in units of its own standard error. Always as many, in the same order. */
export type Residuals = (values: readonly number[]) => number[];

/** A residual of more than this many standard errors pulls no harder than one of this size. */
const OUTLIER = 1.5;
/** The dampings that are tried in each iteration. */
const DAMPINGS = [0.003, 0.1, 1];
/** No iteration moves an unknown by more than this many of its steps. */
const MAX_STEPS = 4;

type Matrix = number[][];

function dot(a: readonly number[], b: readonly number[]): number {
  return a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0);
}

/** Inverts a positive definite matrix by Gauss-Jordan elimination. */
function inverse(matrix: Matrix): Matrix {
  let rows = matrix.map((row, i) => [...row, ...row.map((_, j) => Number(i === j))]);
  for (const k of matrix.keys()) {
    const pivot = rows[k] ?? [];
    const unit = pivot.map((value) => value / (pivot[k] ?? 1));
    rows = rows.map((row, i) => (i === k ? unit : row.map((value, j) => value - (row[k] ?? 0) * (unit[j] ?? 0))));
  }
  return rows.map((row) => row.slice(matrix.length));
}

/** What is minimised: a loss that is quadratic for small residuals and linear for large ones, plus the priors. */
export function loss(unknowns: readonly Unknown[], values: readonly number[], residuals: readonly number[]): number {
  const fromPriors = unknowns.map(({ prior, sigma }, index) => ((values[index] ?? prior) - prior) / sigma);
  return residuals.reduce(
    (sum, residual) => sum + 2 * OUTLIER ** 2 * (Math.hypot(1, residual / OUTLIER) - 1),
    dot(fromPriors, fromPriors),
  );
}

/** A loss must be lower by this much for a mechanism to be taken up; within it, the other stays possible. */
export const CONVINCING = 4;
/** Another form must also leave no more than this share of the loss. */
const CONVINCING_SHARE = 0.9;

/** Whether a loss is so far below the usual form's that another form is taken up. */
export function isConvincing(other: number, usual: number): boolean {
  return other < CONVINCING_SHARE * usual - CONVINCING;
}

/** The values that fit best, and how well each is known. */
export interface Solution {
  values: number[];
  residuals: number[];
  /** The standard deviation of each unknown, given the residuals. One that was not free keeps its prior's. */
  sigmas: number[];
  /** The correlation between two unknowns, by their indices. */
  correlation: (a: number, b: number) => number;
  /** The residuals in these rows as they would be if the fit had not seen them. It follows from the slopes alone. */
  leftOut: (rows: readonly number[]) => number[];
}

/** Fits the unknowns whose indices are `free`. Each iteration takes three evaluations, and one for each of them. */
export function fitLeastSquares(
  unknowns: readonly Unknown[],
  evaluate: Residuals,
  start: readonly number[],
  free: readonly number[],
  iterations: number,
): Solution {
  const moving = unknowns.map((unknown, index) => ({ ...unknown, index })).filter(({ index }) => free.includes(index));
  let values = [...start];
  let residuals = evaluate(values);
  let slopes: Matrix = [];
  let curvature: Matrix = [];
  let weighted: Matrix = [];
  for (let iteration = 0; iteration < iterations; iteration++) {
    // Slopes are taken to alternate sides, so that their average is a central difference.
    const side = iteration % 2 === 0 ? 1 : -1;
    slopes = moving.map(({ index, step, min, max }, column) => {
      const value = values[index] ?? 0;
      const by = value + side * step > max || value + side * step < min ? -side * step : side * step;
      return evaluate(values.with(index, value + by)).map((residual, row) => {
        const slope = (residual - (residuals[row] ?? 0)) / by;
        return (slope + (slopes[column]?.[row] ?? slope)) / 2;
      });
    });
    weighted = slopes.map((column) =>
      column.map((slope, row) => slope / Math.hypot(1, (residuals[row] ?? 0) / OUTLIER)),
    );
    const pulls = moving.map(
      ({ index, prior, sigma }, i) => -dot(weighted[i] ?? [], residuals) - ((values[index] ?? 0) - prior) / sigma ** 2,
    );
    curvature = moving.map(({ sigma }, i) =>
      slopes.map((column, j) => dot(weighted[i] ?? [], column) + (i === j ? sigma ** -2 : 0)),
    );
    // An unknown that is pressed against a bound is held there, so that the others are solved for as it really is.
    const isHeld = moving.map(({ index, min, max }, i) => values[index] === ((pulls[i] ?? 0) > 0 ? max : min));
    const from = values;
    for (const damping of DAMPINGS) {
      const damped = curvature.map((row, i) =>
        row.map((value, j) => (i !== j ? value : value * (isHeld[i] ? 1e9 : 1 + damping))),
      );
      const moves = inverse(damped).map((row) => dot(row, pulls));
      const tried = [...from];
      for (const [i, { index, step, min, max }] of moving.entries()) {
        const move = clamp(moves[i] ?? 0, -MAX_STEPS * step, MAX_STEPS * step);
        tried[index] = clamp((from[index] ?? 0) + move, min, max);
      }
      const triedResiduals = evaluate(tried);
      if (loss(unknowns, tried, triedResiduals) < loss(unknowns, values, residuals))
        [values, residuals] = [tried, triedResiduals];
    }
  }
  const covariance = inverse(curvature);
  // Where the residuals are larger than their standard errors allow, the unknowns are known that much less well.
  const excess = Math.max(1, loss([], [], residuals) / Math.max(1, residuals.length));
  const place = (index: number) => moving.findIndex((unknown) => unknown.index === index);
  const between = (a: number, b: number) => covariance[place(a)]?.[place(b)];
  const leftOut = (rows: readonly number[]) => {
    const of = (column: readonly number[] = []) => rows.map((row) => column[row] ?? 0);
    const without = curvature.map((row, i) => row.map((value, j) => value - dot(of(weighted[i]), of(slopes[j]))));
    const pulls = weighted.map((column) => dot(of(column), of(residuals)));
    const moves = inverse(without).map((row) => dot(row, pulls));
    return rows.map(
      (row) =>
        (residuals[row] ?? 0) +
        dot(
          slopes.map((column) => column[row] ?? 0),
          moves,
        ),
    );
  };
  return {
    values,
    residuals,
    leftOut,
    sigmas: unknowns.map(({ sigma }, index) =>
      Math.min(sigma, Math.sqrt(excess * (between(index, index) ?? sigma ** 2))),
    ),
    correlation: (a, b) =>
      a === b ? 1 : (between(a, b) ?? 0) / Math.sqrt((between(a, a) ?? 1) * (between(b, b) ?? 1)),
  };
}
