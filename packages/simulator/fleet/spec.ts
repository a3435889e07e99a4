import { type Balancer, InputError, type Replicas } from "@tritonsim/core";

/** Replicas behind a balancer, with every setting settled. */
export interface FleetSpec {
  /** Those at the start. */
  replicas: number;
  balancer: Balancer;
  /** Absent where each request finds its own way, or each worker of a closed loop has a connection. */
  connections: number | undefined;
  failedReplicas: number;
}

/** The fleet of a steady load. A single server has none. */
export function fleetSpecOf(settings: Replicas): FleetSpec | undefined {
  const { replicas = 1, balancer = "round-robin", connections, failedReplicas = 0 } = settings;
  if (failedReplicas >= replicas)
    throw new InputError("Cannot let every replica fail", "Give more `replicas` than `failedReplicas`");
  return replicas > 1 ? { replicas, balancer, connections, failedReplicas } : undefined;
}

/** The replicas that are left to answer. */
export function survivorsOf(fleet: FleetSpec | undefined): number {
  return fleet ? fleet.replicas - fleet.failedReplicas : 1;
}
