import { dirname, isAbsolute, join } from "node:path";
import { MAX_DOCUMENT_BYTES } from "../document/mod.ts";
import type { Profile } from "../profile/mod.ts";
import { parseProfile } from "../profile/mod.ts";
import type { ScenarioFile } from "../scenario/mod.ts";
import { parseScenario } from "../scenario/mod.ts";
import { decodeText } from "../text.ts";
import { readBytes } from "./io.ts";

/** Reads a profile file, in YAML or JSON. */
export function readProfile(path: string): Profile {
  return parseProfile(decodeText(readBytes(path, MAX_DOCUMENT_BYTES)), path);
}

/** Reads a scenario file, in YAML or JSON. The paths in the result lead from the working folder. */
export function readScenario(path: string, onWarning?: (text: string) => void): ScenarioFile {
  const scenario = parseScenario(decodeText(readBytes(path, MAX_DOCUMENT_BYTES)), path);
  if (scenario.slo?.maxDropped === 1) {
    onWarning?.(`${path}: maxDropped is a share, so 1 lets every request be dropped. For 1%, write 0.01`);
  }
  const beside = (other: string) => (isAbsolute(other) ? other : join(dirname(path), other));
  const { repository, profile, arrivals, demand } = scenario;
  return {
    ...scenario,
    repository: repository === undefined ? undefined : beside(repository),
    profile: profile === undefined ? undefined : beside(profile),
    arrivals: typeof arrivals === "string" ? beside(arrivals) : arrivals,
    ...(demand !== undefined && { demand: beside(demand) }),
  };
}
