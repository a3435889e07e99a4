/** Numbers as spreadsheets write them around the world: `1,234.5`, `1.234,5`, `1 234,5`, `1'234.5`. */
import { plainNumber } from "./saved_text.ts";

export type DecimalMark = "." | ",";

const OTHER = { ".": ",", ",": "." } as const;
const GROUPED = { ".": /^[1-9]\d{0,2}([, '’]\d{2,3})*[, '’]\d{3}$/, ",": /^[1-9]\d{0,2}([. '’]\d{3})+$/ };

/** Reads a number that is not negative, given its decimal mark. */
export function localNumber(text: string, mark: DecimalMark): number | undefined {
  const [whole = "", fraction, ...rest] = text.split(mark);
  if (text.length > 40 || rest.length > 0 || fraction?.includes(OTHER[mark])) return undefined;
  const digits = GROUPED[mark].test(whole) ? whole.replace(/\D/g, "") : whole;
  if (digits.includes(OTHER[mark])) return undefined;
  return plainNumber(fraction === undefined ? digits : `${digits}.${fraction}`);
}

/** The decimal mark that some cells prove, by being numbers under one mark only, unless they disagree. */
export function provenMark(cells: Iterable<string>): DecimalMark | undefined {
  const marks = new Set<DecimalMark>();
  for (const cell of cells) {
    const [withPoint, withComma] = [localNumber(cell, "."), localNumber(cell, ",")];
    if ((withPoint === undefined) !== (withComma === undefined)) marks.add(withPoint === undefined ? "," : ".");
  }
  return marks.size === 1 ? [...marks][0] : undefined;
}
