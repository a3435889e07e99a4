/** How figures are shown, the same in a terminal and on a page. */
import type { Range } from "@tritonsim/simulator";

/** Whether a range is wide enough to be worth showing beside its figure. */
export function isWide([low, high]: Range): boolean {
  return high > 1.02 * low;
}

/** Whether all the cells of a column start like numbers, or are blank. Such a column is aligned right. */
export function holdsNumbers(rows: string[][], column: number): boolean {
  return rows.every((row) => /^([-+<>~]?\d|-?$)/.test(row[column] ?? ""));
}
