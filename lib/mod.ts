/**
 * The pure library: configs, checks, measurements, profiles and the simulator. It runs in Node, Deno and browsers.
 * Every name here is a promise to users, so the packages' helpers are left out.
 *
 * @module
 */

export type {
  Arrival,
  BatchTimes,
  Call,
  CheckOptions,
  CheckResult,
  ClientPipeline,
  ConfigEdit,
  Costs,
  Curve,
  GpuMeasurement,
  Host,
  Latency,
  MeasuredPoint,
  Model,
  ModelConfig,
  ModelCost,
  ModelMeasurement,
  ModelSource,
  Overheads,
  Phase,
  Place,
  Problem,
  Profile,
  Repository,
  Rows,
  Rule,
  Run,
  RunContext,
  RunSettings,
  Scenario,
  ScenarioFile,
  Slo,
  TextFile,
} from "@tritonsim/core";
export {
  applySettings,
  checkRepository,
  editConfig,
  formatProfile,
  formatRun,
  InputError,
  parseProfile,
  parseRepository,
  parseRuns,
  parseScenario,
} from "@tritonsim/core";
export type {
  Bottleneck,
  Limit,
  ModelPrediction,
  Point,
  Prediction,
  ProfileLike,
  Range,
  RequestRecord,
  SimulateOptions,
  Usage,
} from "@tritonsim/simulator";
export { simulate, sloMisses } from "@tritonsim/simulator";
export { type CalibrateOptions, type Calibration, calibrate } from "@tritonsim/simulator/calibrate";
export { type Comparison, compare, type Setup } from "@tritonsim/simulator/compare";
export { type ExplainOptions, type Explanation, explain } from "@tritonsim/simulator/explain";
export {
  type Candidate,
  type Plan,
  type PlanOptions,
  plan,
  type Suggestion,
  suggestChanges,
} from "@tritonsim/simulator/plan";
