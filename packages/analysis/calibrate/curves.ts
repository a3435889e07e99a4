/** Cost curves from timings at several batch sizes. */
import type { Curve } from "@tritonsim/core";
import { sumOf } from "@tritonsim/core";
import { tidy } from "./tidy.ts";

/** A time at a batch size, and how much it counts. */
export interface Timing {
  size: number;
  ms: number;
  weight: number;
}

/** A point that a curve passes through. */
export interface Knot {
  size: number;
  ms: number;
}

/** Sizes that differ by less than this factor cannot tell a slope. */
const LEAST_SPAN = 1.3;
/** A line is kept unless the timings of some octave miss it by more than this share. */
const LINE_TOLERANCE = 0.05;

/** The line with no negative term whose relative residuals are least. With one size, it is proportional to the size. */
export function fitLine(timings: readonly Timing[]): { base: number; perItem: number } {
  const scale = sumOf(timings, ({ ms }) => ms) / timings.length;
  if (!(scale > 0)) return { base: 0, perItem: 0 };
  // Weighing by a timing's own size would favour the low ones, so the scale of each comes from a first, even fit.
  const through = (expected: (size: number) => number) => {
    const mean = (figure: (timing: Timing) => number) => {
      const weight = (timing: Timing) => timing.weight / expected(timing.size) ** 2;
      return sumOf(timings, (timing) => weight(timing) * figure(timing)) / sumOf(timings, weight);
    };
    const [size, ms] = [mean((timing) => timing.size), mean((timing) => timing.ms)];
    const slope = hasSpan(timings)
      ? mean((timing) => (timing.size - size) * (timing.ms - ms)) / mean((timing) => (timing.size - size) ** 2)
      : ms / size;
    const perItem = Math.max(0, Math.min(slope, ms / size));
    return { base: Math.max(0, ms - perItem * size), perItem };
  };
  const first = through(() => 1);
  return through((size) => first.base + first.perItem * size);
}

function hasSpan(timings: readonly Timing[]): boolean {
  const sizes = timings.map(({ size }) => size);
  return Math.max(...sizes) >= LEAST_SPAN * Math.min(...sizes);
}

/** The octave that a batch size is nearest to. */
export function octaveOf(size: number): number {
  return Math.round(Math.log2(size));
}

/**
 * The knots of a curve through timings: one if they span no sizes, the two ends if a line fits and `lineWillDo`, and
 * otherwise one in each octave.
 */
export function fitKnots(timings: readonly Timing[], lineWillDo: boolean): Knot[] {
  const { base, perItem } = fitLine(timings);
  const line = (size: number) => Math.max(1e-4, base + perItem * size);
  const knotOf = (own: readonly Timing[]) => {
    const weight = sumOf(own, (timing) => timing.weight);
    const size = Math.max(1, Math.round(sumOf(own, (timing) => timing.weight * timing.size) / weight));
    const ratio = sumOf(own, (timing) => (timing.weight * timing.ms) / line(timing.size)) / weight;
    return { size, ms: line(size) * Math.max(ratio, 0.01), ratio, weight };
  };
  if (!hasSpan(timings)) return [knotOf(timings)];
  const octaves = [...new Set(timings.map(({ size }) => octaveOf(size)))].sort((a, b) => a - b);
  const knots = octaves.map((octave) => knotOf(timings.filter(({ size }) => octaveOf(size) === octave)));
  // The mean of a few executions is rough, so an octave with few may miss by more.
  const fits = knots.every(({ ratio, weight }) => Math.abs(ratio - 1) <= LINE_TOLERANCE + 0.3 / Math.sqrt(weight));
  if (knots.length > 2 && !(lineWillDo && fits))
    return knots.filter(({ size }, index) => size !== knots[index - 1]?.size);
  const sizes = timings.map(({ size }) => size);
  return [...new Set([Math.floor(Math.min(...sizes)), Math.ceil(Math.max(...sizes))])].map((size) => ({
    size,
    ms: line(size),
  }));
}

/** A line as a profile holds it. */
export function lineCurve({ base, perItem }: { base: number; perItem: number }): Curve {
  const [constant, slope] = [tidy(base), tidy(perItem)];
  return slope === 0 ? constant : constant === 0 ? `${slope}n` : `${constant}+${slope}n`;
}

/** Knots as a table. */
export function tableCurve(knots: readonly Knot[]): Record<string, number> {
  return Object.fromEntries(knots.map(({ size, ms }) => [size, tidy(ms)]));
}

/**
 * The curve through knots. With only one, `fixedShare` of its time is taken not to grow with the batch. Past the last of
 * several, the slope is that of the upper half, since the last segment alone is too noisy to extend.
 */
export function curveThrough(knots: readonly Knot[], fixedShare: number): Curve {
  const [first, last] = [knots[0], knots.at(-1)];
  if (!first || !last) return 0;
  if (knots.length === 1)
    return lineCurve({ base: fixedShare * first.ms, perItem: ((1 - fixedShare) * first.ms) / first.size });
  const perItem = (last.ms - first.ms) / (last.size - first.size);
  const base = first.ms - perItem * first.size;
  if (knots.length === 2 && base >= 0 && perItem >= 0) return lineCurve({ base, perItem });
  const middle = knots[Math.max(0, knots.length - 3)] ?? first;
  const slope = Math.max(0, (last.ms - middle.ms) / (last.size - middle.size));
  return tableCurve([...knots, { size: 2 * last.size, ms: last.ms + slope * last.size }]);
}

/** The two ends of the line that is nearest to some knots. */
export function lineThrough(knots: readonly Knot[]): Knot[] {
  const { base, perItem } = fitLine(knots.map((knot) => ({ ...knot, weight: 1 })));
  const ends = knots.filter((_, index) => index === 0 || index === knots.length - 1);
  return ends.map(({ size }) => ({ size, ms: Math.max(1e-4, base + perItem * size) }));
}
