/**
 * Plans a fleet for a demand: which machine type, how many replicas at which hour, and what that costs.
 *
 * @module
 */
export { type Manifest, manifestOf } from "./manifest.ts";
export {
  type FleetPlan,
  type FleetPlanOptions,
  type Offer,
  type PlannedFleet,
  planFleet,
  planFleetWith,
} from "./plan_fleet.ts";
export type { Policy } from "./policies.ts";
