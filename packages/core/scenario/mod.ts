export { parseArrivals } from "./arrivals.ts";
export { clientsOf } from "./clients.ts";
export { assertScenario, parseScenario } from "./file.ts";
export { describeLoad, type Level, levelsOf, type RepeatingLevel } from "./level.ts";
export { DRIFT, LOAD_DEFAULTS, sequenceLengths, sequenceSettings } from "./load.ts";
export { parseResourcePool } from "./resource.ts";
export * from "./scenario.ts";
export { clientSchema } from "./schema.ts";
export { parseShape } from "./shape.ts";
