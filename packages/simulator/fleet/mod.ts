/** Replicas behind a balancer, and what sets their number through a day. */
export { Fleet } from "./fleet.ts";
export { type FleetSpec, fleetSpecOf, survivorsOf } from "./spec.ts";
export { countersOver } from "./totals.ts";
