import { readDocument, validateLong } from "../document/mod.ts";
import { SCENARIO_LIMITS, SCENARIO_VERSION, type Scenario, type ScenarioFile } from "./scenario.ts";
import { scenarioFileSchema, scenarioSchema } from "./schema.ts";

/** Reads a scenario from YAML or JSON. `file` is only named in errors. */
export function parseScenario(text: string, file?: string): ScenarioFile {
  return readDocument(text, file, scenarioFileSchema(), SCENARIO_VERSION);
}

/** Made once, on first use: that takes longer than a short simulation. */
let schema: ReturnType<typeof scenarioSchema> | undefined;

/** Throws unless a value is a scenario with every field within its limits. */
export function assertScenario(value: unknown): asserts value is Scenario {
  schema ??= scenarioSchema();
  validateLong(schema, value, "arrivals", SCENARIO_LIMITS.arrivals);
}
