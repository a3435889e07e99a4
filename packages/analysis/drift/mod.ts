/**
 * Holds a profile against monitoring.
 *
 * @module
 */
export { type Drift, type DriftOptions, drift, type ModelDrift } from "./drift.ts";
