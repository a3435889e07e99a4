/** Loads: what makes a client send, and when. */
import type { Level } from "@tritonsim/core";
import type { ClientSpec } from "../spec.ts";
import { fromCameras } from "./cameras.ts";
import { closedLoop } from "./closed_loop.ts";
import type { LoadGenerator, LoadKind } from "./load.ts";
import { atRate } from "./rate.ts";

export type { LoadGenerator, Stop } from "./load.ts";
export { Script } from "./script.ts";

/** The loads that go on until they are stopped. */
const LOADS: LoadKind[] = [closedLoop, atRate, fromCameras];

/** What makes one level of a client's load. */
export function generatorOf(level: Level, client: ClientSpec): LoadGenerator {
  const [generator] = LOADS.flatMap((kind) => kind(level, client) ?? []);
  if (!generator) throw new RangeError(`Cannot generate a load of the kind "${level.kind}"`);
  return generator;
}
