export type { Sender } from "./drivers.ts";
export { latencyOf, spreadOf, sum, throughputOf, typicalLatencyOf } from "./estimate.ts";
export { type LevelClient, type LevelResult, type Pacing, runLevel } from "./level.ts";
export type { Tally } from "./recorder.ts";
export { type LoadLevel, loadLevels } from "./schedule.ts";
