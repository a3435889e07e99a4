export { assertScenario, parseScenario } from "./file.ts";
export * from "./scenario.ts";
