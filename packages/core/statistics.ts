/** The sum of a figure over items. */
export function sumOf<T>(items: readonly T[], figure: (item: T) => number): number {
  return items.reduce((sum, item) => sum + figure(item), 0);
}

/** The middle one of the values that are known, if any is. */
export function median(values: readonly (number | undefined)[]): number | undefined {
  const known = values
    .flatMap((value) => (value !== undefined && Number.isFinite(value) ? value : []))
    .sort((a, b) => a - b);
  const [low, high] = [known[(known.length - 1) >> 1], known[known.length >> 1]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}

/** A value, kept within bounds. */
export function clamp(value: number, min: number, max: number): number {
  return Math.max(min, Math.min(max, value));
}
