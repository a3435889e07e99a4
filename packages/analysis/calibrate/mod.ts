/**
 * Fits a profile to measured runs.
 *
 * @module
 */
export { type CalibrateOptions, type Calibration, calibrate, type FittedPoint } from "./calibrate.ts";
export type { SetAside } from "./evidence.ts";
export type { NextRun } from "./next_run.ts";
