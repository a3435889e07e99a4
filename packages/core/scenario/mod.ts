export { assertScenario, parseScenario } from "./file.ts";
export { parseResourcePool } from "./resource.ts";
export * from "./scenario.ts";
export { parseShape } from "./shape.ts";
