/**
 * Searches for better configurations. The search is pure: it hands its simulations to an evaluator, which may spread
 * them over threads.
 *
 * @module
 */
export type { Assumption } from "./assumptions.ts";
export type { Candidate } from "./candidates.ts";
export { type Evaluator, localEvaluator, type Outcome, type Study, type Task, taskRunner } from "./evaluate.ts";
export type { Hardware, Sizing } from "./fleet.ts";
export { instancesIn } from "./front.ts";
export { GOALS, type GoalName } from "./goal.ts";
export { type Plan, type PlanOptions, plan, planWith } from "./plan.ts";
export { slowEndOf } from "./slow_end.ts";
export { KNOBS } from "./space.ts";
export { type Suggestion, suggestChanges } from "./suggest.ts";
export type { Sweep, SweepPoint } from "./sweep.ts";
export type { OtherTerms, Terms } from "./terms.ts";
