/** Linear axes that start at zero. */

/** Round values from 0 to just past `max`, about `count` steps apart. */
export function ticks(max: number, count: number, { whole = false } = {}): number[] {
  const rough = Math.max(whole ? 1 : 0, (max > 0 ? max : 1) / Math.max(1, count));
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const steps = Math.max(1, Math.ceil(max / step - 1e-9));
  return Array.from({ length: steps + 1 }, (_, index) => Number((index * step).toPrecision(12)));
}

/** A tick's value in few characters, as in `250` or `20k`. */
export function tickLabel(value: number): string {
  return value >= 1e6 ? `${value / 1e6}M` : value >= 1e4 ? `${value / 1e3}k` : String(value);
}
