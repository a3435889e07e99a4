import { expect, test } from "vitest";
import { fitLeastSquares } from "./least_squares.ts";

const wide = { prior: 0, sigma: 100, step: 1, min: -100, max: 100 };
const line =
  (points) =>
  ([a, b]) =>
    points.map(([x, y]) => a + b * x - y);
const ON_LINE = [-2, -1, 0, 1, 2].map((x) => [x, 3 + 2 * x]);

test("fitLeastSquares() finds a line and its textbook standard errors", () => {
  const { values, sigmas, correlation } = fitLeastSquares([wide, wide], line(ON_LINE), [0, 0], [0, 1], 6);
  expect(values).toEqual([expect.closeTo(3, 2), expect.closeTo(2, 2)]);
  expect(sigmas).toEqual([expect.closeTo(1 / Math.sqrt(5), 2), expect.closeTo(1 / Math.sqrt(10), 2)]);
  expect(correlation(0, 1)).toBeCloseTo(0, 3);
});

test("fitLeastSquares() is not carried off by one wild point", () => {
  const { values } = fitLeastSquares([wide, wide], line([...ON_LINE, [0, 600]]), [0, 0], [0, 1], 10);
  // Plain least squares would put the intercept at 102.5.
  expect(values[0]).toBeCloseTo(3.3, 1);
});

test("fitLeastSquares() keeps to bounds, and leaves alone what is not free", () => {
  expect(fitLeastSquares([wide, { ...wide, max: 1 }], line(ON_LINE), [0, 0], [0, 1], 6).values[1]).toBe(1);
  expect(fitLeastSquares([wide, wide], line(ON_LINE), [7, 0], [1], 6)).toMatchObject({
    values: [7, expect.any(Number)],
    sigmas: [100, expect.any(Number)],
  });
});
