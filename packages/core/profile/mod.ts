export { curveFunction, meanRows, parseLine, phaseDetail } from "./curve.ts";
export { formatProfile, parseProfile } from "./file.ts";
export { overrideCosts } from "./override.ts";
export * from "./profile.ts";
export { MAX_GPUS } from "./schema.ts";
