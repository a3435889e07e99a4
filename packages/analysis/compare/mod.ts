/**
 * Puts set-ups side by side, and gates a change on an SLO or on its baseline.
 *
 * @module
 */
export type { Cause } from "./causes.ts";
export { type Comparison, compare, matchingPoint, type Setup, type SetupResult } from "./compare.ts";
