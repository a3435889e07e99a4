import type { Arrival } from "../scenario/mod.ts";
import { parseArrivals } from "../scenario/mod.ts";
import { decodeText } from "../text.ts";
import { readBytes } from "./io.ts";

const MAX_ARRIVALS_BYTES = 128 * 2 ** 20;

/** Reads scripted requests from a CSV file. `onWarning` hears of what seems misspelt or rounded. */
export function readArrivals(path: string, onWarning?: (text: string) => void): Arrival[] {
  return parseArrivals(decodeText(readBytes(path, MAX_ARRIVALS_BYTES)), path, onWarning);
}
