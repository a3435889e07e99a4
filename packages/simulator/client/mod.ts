export { levelsOf } from "./level.ts";
export { DRIFT, LOAD_DEFAULTS, sequenceLengths, sequenceSettings } from "./load.ts";
