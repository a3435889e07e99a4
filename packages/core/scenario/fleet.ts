/** Replicas of a server, and what sets their number. */
import * as z from "zod/mini";
import { between, described, field, fields, whole } from "../document/mod.ts";

/** How requests find a replica. Under `per-connection` they go where their connection went. */
export const BALANCERS = ["random", "round-robin", "least-requests", "per-connection"] as const;

/** One of {@link BALANCERS}. */
export type Balancer = (typeof BALANCERS)[number];

/** For each replica: requests answered in a second, its GPUs' busy share, or milliseconds of queueing for a request. */
export const SCALING_METRICS = ["requests", "gpu", "queue"] as const;

/** One of {@link SCALING_METRICS}. */
export type ScalingMetric = (typeof SCALING_METRICS)[number];

/** The largest values that a fleet's settings may hold. */
export const FLEET_LIMITS = { replicas: 2000, connections: 100_000, startupSeconds: 3600 } as const;

/** The seconds from asking for a replica to its first request, unless told. */
export const DEFAULT_STARTUP_SECONDS = 120;

/** One direction of a HorizontalPodAutoscaler's `behavior`, under Kubernetes' names and with its defaults. */
export interface ScalingRules {
  stabilizationWindowSeconds?: number;
  selectPolicy?: "Max" | "Min" | "Disabled";
  policies?: { type: "Pods" | "Percent"; value: number; periodSeconds: number }[];
}

/** A HorizontalPodAutoscaler on one metric. */
export interface Autoscaler {
  metric: ScalingMetric;
  /** The metric's average over the replicas that it aims for. */
  target: number;
  /** Default 1. */
  minReplicas?: number;
  maxReplicas: number;
  behavior?: { scaleUp?: ScalingRules; scaleDown?: ScalingRules };
  /** Default 0.1. */
  tolerance?: number;
  /** Default 15. */
  syncSeconds?: 5 | 10 | 15 | 20 | 30 | 60;
  /** The age of the newest scrape when the autoscaler reads it. Default 30. */
  lagSeconds?: number;
}

/** Identical servers behind a balancer. */
export interface Replicas {
  /** Default 1. Under an autoscaler, those at the start. */
  replicas?: number;
  /** Default `round-robin`. */
  balancer?: Balancer;
  /** Connections that carry the requests, and that the balancer places once. Default: none, but under `per-connection`. */
  connections?: number;
  /** Replicas that fail: as the measurement begins, or at a demand's peak. Default 0. */
  failedReplicas?: number;
  /** Under a demand, in place of a fixed number: the replicas that are ready in each hour of the day, or an autoscaler. */
  schedule?: number[];
  autoscaler?: Autoscaler;
  /** Default 120. */
  startupSeconds?: number;
}

/** The schema's fields for {@link Replicas}. */
export function replicaFields() {
  const count = whole(1, FLEET_LIMITS.replicas);
  const policy = fields({ type: z.enum(["Pods", "Percent"]), value: whole(1, 1e6), periodSeconds: whole(1, 1800) });
  const rules = fields({
    stabilizationWindowSeconds: z.optional(whole(0, 3600)),
    selectPolicy: z.optional(z.enum(["Max", "Min", "Disabled"])),
    policies: z.optional(z.array(policy).check(z.minLength(1), z.maxLength(16))),
  });
  const autoscaler = fields({
    metric: described("What it watches", z.enum(SCALING_METRICS)),
    target: described("For a replica: requests a second, the busy share, or ms", between(0.001, 1e9)),
    minReplicas: z.optional(count),
    maxReplicas: count,
    behavior: field("As in the manifest", fields({ scaleUp: z.optional(rules), scaleDown: z.optional(rules) })),
    tolerance: field("How far from its target the metric may be, as a share (0.1)", between(0, 1)),
    syncSeconds: field("Between two decisions (15)", z.literal([5, 10, 15, 20, 30, 60])),
    lagSeconds: field("The age of the newest scrape (30)", between(0, 3600)),
  });
  return {
    replicas: field("Identical servers behind a balancer (1)", count),
    balancer: field("How requests find a replica (round-robin)", z.enum(BALANCERS)),
    connections: field("Connections that stay on their replica", whole(1, FLEET_LIMITS.connections)),
    failedReplicas: field("Replicas that fail at the peak (0)", whole(0, FLEET_LIMITS.replicas)),
    schedule: field("Under a demand: the replicas in each hour of the day", z.array(count).check(z.length(24))),
    autoscaler: field("Under a demand: a HorizontalPodAutoscaler, from minReplicas (1) to maxReplicas", autoscaler),
    startupSeconds: field("Until a new replica is ready (120)", between(0, FLEET_LIMITS.startupSeconds)),
  };
}
