export type { RunContext } from "./assemble.ts";
export { perfAnalyzerCommand } from "./command_line.ts";
export { parseRuns } from "./parse_runs.ts";
export { formatPerfCsv } from "./perf_csv_writer.ts";
export { KINDS } from "./readers.ts";
export { makeRun } from "./reading.ts";
export type * from "./run.ts";
export { formatRun } from "./run_file.ts";
export { withoutVersion } from "./versions.ts";
