import { type DemandCurve, parseDemand } from "../scenario/mod.ts";
import { decodeText } from "../text.ts";
import { readBytes } from "./io.ts";

const MAX_DEMAND_BYTES = 16 * 2 ** 20;

/** Reads demand over time from a CSV file. `onWarning` hears of rows that are left out, and of a unit that was guessed. */
export function readDemand(path: string, onWarning?: (text: string) => void): DemandCurve {
  return parseDemand(decodeText(readBytes(path, MAX_DEMAND_BYTES)), path, onWarning);
}
