/** Rounds to the nearest whole number, and a half to the even one, as OpenCV's `cvRound` does. */
export function roundHalfToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

const LARGEST = 65504;
const SMALLEST_EXPONENT = -14;
const FRACTION_BITS = 10;

/** The nearest IEEE half-precision number, with ties to even: what a value becomes in an FP16 tensor. */
export function roundToFp16(value: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  const magnitude = Math.abs(value);
  // Math.log2 may be a step out just beside a power of two, where either spacing rounds to that power.
  const spacing = 2 ** (Math.max(Math.floor(Math.log2(magnitude)), SMALLEST_EXPONENT) - FRACTION_BITS);
  const rounded = roundHalfToEven(magnitude / spacing) * spacing;
  return Math.sign(value) * (rounded > LARGEST ? Number.POSITIVE_INFINITY : rounded);
}
