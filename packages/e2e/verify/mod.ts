export type { ConfigChange } from "./config_changes.ts";
export { formatDriftJunit, formatDriftSummary, summarizeDrift } from "./drift_report.ts";
export { type ComparedFigure, overallVerdict, type Tolerances, type Verdict } from "./judge.ts";
export type { HostNoise } from "./noise.ts";
export { formatJunit, formatSummary, summarize } from "./report.ts";
export { type Figures, missesOf } from "./slo.ts";
export { type Verification, type VerifiedPoint, type VerifyOptions, verify } from "./verify.ts";
