/** What `simulate` and `plan` add under a demand. */
export { followDemand } from "./day.ts";
export { addFleetOptions, type FleetFlags } from "./options.ts";
export { answerFleet, asksForFleet } from "./plan.ts";
