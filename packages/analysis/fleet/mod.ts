/**
 * Plans a fleet for a demand: which machine type, how many replicas at which hour, and what that costs.
 *
 * @module
 */
export type { Offer, PlannedFleet } from "./offer.ts";
export { type FleetPlan, type FleetPlanOptions, planFleet, planFleetWith } from "./plan_fleet.ts";
