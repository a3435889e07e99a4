import type { Arrival } from "../scenario/mod.ts";
import { parseArrivals } from "../scenario/mod.ts";
import { decodeText } from "../text.ts";
import { readBytes } from "./io.ts";

const MAX_ARRIVALS_BYTES = 128 * 2 ** 20;

/** Reads scripted requests from a CSV file. */
export function readArrivals(path: string): Arrival[] {
  return parseArrivals(decodeText(readBytes(path, MAX_ARRIVALS_BYTES)), path);
}
