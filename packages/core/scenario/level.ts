import { InputError } from "../errors.ts";
import { counted } from "../format.ts";
import type { Load } from "./scenario.ts";

/** One level of a load. Each gives one point of a prediction. */
export type Level =
  | { kind: "concurrency"; concurrency: number }
  | { kind: "rate"; requestRate: number }
  | { kind: "cameras"; cameras: number; requestRate: number }
  | { kind: "arrivals" };

/** A level that goes on until it is stopped. */
export type RepeatingLevel = Exclude<Level, { kind: "arrivals" }>;

const FLAGS = {
  concurrency: "`concurrency`",
  requestRate: "`requestRate`",
  cameras: "`cameras`",
  arrivals: "`arrivals`",
} as const;

/** The levels of a load, in order. With none given, it is a concurrency of 1. */
export function levelsOf(load: Load): Level[] {
  const given = (["concurrency", "requestRate", "cameras", "arrivals"] as const).filter(
    (key) => load[key] !== undefined,
  );
  if (given.length > 1) {
    const flags = given.map((key) => FLAGS[key]).join(" and ");
    throw new InputError(`Cannot use two kinds of load at once: ${flags}`, "Keep one of them");
  }
  const { concurrency = 1, requestRate, cameras, fps, arrivals } = load;
  if ((cameras === undefined) !== (fps === undefined)) {
    throw new InputError("Cannot use `cameras` or `fps` without the other", "Give both, as in `cameras` 40 `fps` 10");
  }
  if (arrivals) return [{ kind: "arrivals" }];
  if (cameras !== undefined) {
    return [cameras].flat().map((count) => ({ kind: "cameras", cameras: count, requestRate: count * (fps ?? 0) }));
  }
  if (requestRate !== undefined) return [requestRate].flat().map((rate) => ({ kind: "rate", requestRate: rate }));
  return [concurrency].flat().map((count) => ({ kind: "concurrency", concurrency: count }));
}

/** Names a point's load, as in `concurrency 8`. */
export function describeLoad({
  concurrency,
  requestRate,
  cameras,
  clients,
}: {
  clients?: unknown[];
  concurrency?: number;
  requestRate?: number;
  cameras?: number;
}): string {
  if (clients) return counted(clients.length, "client");
  if (cameras !== undefined) return `${cameras} camera${cameras === 1 ? "" : "s"}`;
  if (concurrency !== undefined) return `concurrency ${concurrency}`;
  return requestRate === undefined ? "the scripted arrivals" : `${requestRate} requests/s`;
}
