/** What a search strives for, and the loads at which it tries configurations. */
import { InputError, type Latency, type Scenario, type Slo } from "@tritonsim/core";
import type { Point } from "@tritonsim/simulator";
import { CONCURRENCIES, ladder } from "./load.ts";

/** Most throughput, lowest latency, most cameras, and the fewest GPUs or least cost for a load. */
export const GOALS = ["throughput", "latency", "cameras", "gpus", "cost"] as const;

/** One of {@link GOALS}. */
export type GoalName = (typeof GOALS)[number];

/** The most cameras on one server, and the most servers, that a search tries. */
export const MAX_CAMERAS = 10_000;
export const MAX_SERVERS = 10_000;

/** A server that drops its load would meet any latency, so drops are always limited. */
const DEFAULT_MAX_DROPPED = 0.01;

/** Request rates from 0.1 to a million a second, 1% apart. */
function requestRates(): number[] {
  return [...new Set(Array.from({ length: 1621 }, (_, step) => Number((0.1 * 1.01 ** step).toPrecision(3))))];
}

/** A goal, made concrete for a scenario. */
export interface Goal {
  /** Fields in place of the scenario's, each giving one load, from the lightest to the heaviest. */
  levels: Scenario[];
  slo: Slo;
  /** What is made greatest: throughput, the inverse of latency, or the load that is carried. */
  objective: "throughput" | "latency" | "load";
  /** The latency that counts: the highest percentile in the SLO, or p99. */
  figure: keyof Latency;
}

/** The goal that a scenario implies: a load of one level is to be served well, and any other load is to be raised. */
export function impliedGoal({ concurrency, requestRate, cameras, fps, arrivals }: Scenario): GoalName {
  if (fps !== undefined) return cameras === undefined || [cameras].flat().length > 1 ? "cameras" : "gpus";
  if (concurrency !== undefined) return "throughput";
  return arrivals || (requestRate !== undefined && [requestRate].flat().length === 1) ? "latency" : "throughput";
}

function rising(given: number | number[] | undefined): number[] | undefined {
  return given === undefined ? given : [...new Set([given].flat())].sort((a, b) => a - b);
}

function levelsFor(name: GoalName, scenario: Scenario): Scenario[] {
  const { concurrency, requestRate, cameras, fps, arrivals, distribution } = scenario;
  const refuse = (needs: string, fix: string) => new InputError(`Cannot plan for ${name} without ${needs}`, fix);
  if (name === "cameras" || (name === "throughput" && fps !== undefined)) {
    if (fps === undefined) throw refuse("a frame rate", "Give it, as in `fps` 10");
    return (rising(cameras) ?? ladder(MAX_CAMERAS, 0.01)).map((count) => ({ cameras: count }));
  }
  if (name === "throughput") {
    if (arrivals) throw refuse("a load that can be raised", "Leave out `arrivals`, or use `goal` latency");
    const rates = rising(requestRate) ?? (distribution && concurrency === undefined ? requestRates() : undefined);
    if (rates) return rates.map((rate) => ({ requestRate: rate }));
    return (rising(concurrency) ?? CONCURRENCIES).map((count) => ({ concurrency: count }));
  }
  const [load, ...others] = rising(cameras ?? requestRate ?? (name === "latency" ? concurrency : undefined)) ?? [];
  if (name === "latency" && (arrivals || (load !== undefined && others.length === 0))) return [{}];
  if (load === undefined || others.length > 0)
    throw refuse("one level of load", "Give it, as in `cameras` 40 `fps` 10 or `requestRate` 400");
  const servers = ladder(MAX_SERVERS, 0.01).reverse();
  if (cameras === undefined) return servers.map((count) => ({ requestRate: load / count }));
  return [...new Set(servers.map((count) => Math.ceil(load / count)))].map((count) => ({ cameras: count }));
}

/** Makes a goal concrete. The fields of `changes` go into each of its levels. */
export function goalFor(name: GoalName, scenario: Scenario, changes: Scenario = {}): Goal {
  const slo = { ...scenario.slo, maxDropped: scenario.slo?.maxDropped ?? DEFAULT_MAX_DROPPED };
  const levels = levelsFor(name, scenario).map((level) => ({ ...changes, ...level }));
  return {
    levels,
    slo,
    objective: name === "latency" ? name : levels[0]?.concurrency === undefined ? "load" : "throughput",
    figure: (["p99", "p95", "p90", "p50", "mean"] as const).find((key) => slo[`${key}Ms`] !== undefined) ?? "p99",
  };
}

/** How much of the objective a point wins. More is better. */
export function objectiveOf({ objective, figure }: Goal, point: Point): number {
  if (objective === "latency") return 1 / Math.max(point.latencyMs[figure], Number.EPSILON);
  return objective === "load" ? (point.requestRate ?? 0) : point.throughput;
}
