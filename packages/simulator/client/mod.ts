export { levelsOf } from "./level.ts";
export { DRIFT, LOAD_DEFAULTS, sequenceSettings } from "./load.ts";
