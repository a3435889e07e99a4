/** A number as a profile holds it: four digits, and nothing below a tenth of a microsecond. */
export function tidy(value: number): number {
  return Number(Number(value.toFixed(4)).toPrecision(4));
}
