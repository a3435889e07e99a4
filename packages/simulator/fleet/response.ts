import type { Tally } from "../workload/mod.ts";
import type { Metrics } from "./metrics.ts";

/** What a replica does under a load that stays as it is. */
export interface Response {
  /** Requests per second, or cameras, for each replica. */
  load: number;
  tally: Tally;
  metrics: Metrics;
  overloaded: boolean;
}

/** Responses that were simulated once, at loads a little apart. */
export interface Responses {
  /** The two on either side of a load, for a replica that is one of so many behind the balancer. */
  around(load: number, replicas: number): [lighter: Response, heavier: Response];
  /** The replicas that must be simulated together, because the balancer lets them help each other. */
  together(replicas: number): number;
  /** The load that no replica can pass. */
  readonly ceiling: number;
}

/** How far a load lies from the lighter response towards the heavier: 0 to 1, or past those for a load outside them. */
export function placeBetween([lighter, heavier]: [Response, Response], load: number): number {
  return heavier.load > lighter.load ? (load - lighter.load) / (heavier.load - lighter.load) : 0;
}

/** A metric at a load, on the line through two responses. */
export function metricAt(pair: [Response, Response], load: number, metric: keyof Metrics): number {
  const [lighter, heavier] = pair;
  const [from, to] = [lighter.metrics[metric], heavier.metrics[metric]];
  return Math.max(0, from + (to - from) * placeBetween(pair, load));
}
