/** What a search strives for, and the loads at which it tries configurations. */
import { clientsOf, InputError, type Latency, type Scenario, type Slo } from "@tritonsim/core";
import { LATENCY_FIGURES, type Point, TRAFFIC, untoldTraffic } from "@tritonsim/simulator";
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
  /** One for each client. */
  slos: Slo[];
  /** What is made greatest: throughput, the inverse of latency, or the load that is carried. */
  objective: "throughput" | "latency" | "load";
  /** The latency that counts: the highest percentile in the SLO, or p99. */
  figure: keyof Latency;
}

/** The goal that a scenario implies: a load of one level is to be served well, and any other load is to be raised. */
export function impliedGoal({ concurrency, requestRate, cameras, fps, arrivals, clients }: Scenario): GoalName {
  if (clients) return clients.some((client) => client.concurrency) ? "throughput" : "latency";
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
  if (scenario.clients) {
    if (name === "latency" || name === "throughput") return [{}];
    throw new InputError(
      `Cannot plan for ${name} with \`clients\`, whose loads are given`,
      "Leave out `goal`, or plan for one load",
    );
  }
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

/** Makes a goal concrete. Arrivals that the scenario leaves open are production's. */
export function goalFor(name: GoalName, scenario: Scenario): Goal {
  const slos = clientsOf(scenario).map(({ slo }) => ({ ...slo, maxDropped: slo?.maxDropped ?? DEFAULT_MAX_DROPPED }));
  const levels = levelsFor(name, scenario);
  const traffic = untoldTraffic({ ...scenario, ...levels[0] }, TRAFFIC.production);
  const isOpen = (levels[0]?.requestRate ?? levels[0]?.cameras) !== undefined;
  return {
    levels: levels.map((level) => ({ ...level, ...traffic })),
    slos,
    objective: name === "latency" ? name : isOpen ? "load" : "throughput",
    figure: LATENCY_FIGURES.findLast((key) => slos.some((slo) => slo[`${key}Ms`] !== undefined)) ?? "p99",
  };
}

/** The same goal with some fields in each of its levels. */
export function goalUnder(goal: Goal, changes: Scenario): Goal {
  return { ...goal, levels: goal.levels.map((level) => ({ ...level, ...changes })) };
}

/** How much of the objective a point wins. More is better. Of several clients, the one nearest its limit counts. */
export function objectiveOf({ objective, figure, slos }: Goal, point: Point): number {
  if (objective !== "latency") return objective === "load" ? (point.requestRate ?? 0) : point.throughput;
  const used = (point.clients ?? []).flatMap(({ latencyMs }, index) =>
    LATENCY_FIGURES.map((key) => latencyMs[key] / (slos[index]?.[`${key}Ms`] ?? Number.NaN) || 0),
  );
  return 1 / Math.max(Math.max(0, ...used) || point.latencyMs[figure], Number.EPSILON);
}
