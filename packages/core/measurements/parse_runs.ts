import { groupBy } from "../collections.ts";
import { InputError } from "../errors.ts";
import { cleanText, folderAndName, type TextFile } from "../tables/mod.ts";
import { readCheckpoint } from "./analyzer_checkpoint.ts";
import { readAnalyzerCsv } from "./analyzer_csv.ts";
import { assembleRuns, type FileReading, type RunContext } from "./assemble.ts";
import { serverSettings } from "./command_line.ts";
import { readPerfCsv } from "./perf_csv.ts";
import { readPrintout } from "./printout.ts";
import { readProfileExport } from "./profile_export.ts";
import { readPrometheus } from "./prometheus.ts";
import type { Reading } from "./reading.ts";
import type { Run } from "./run.ts";
import { readRunFile } from "./run_file.ts";
import { readStatistics } from "./statistics.ts";
import { readTrtexecLog, readTrtexecTimes } from "./trtexec.ts";

/** The most set-ups that one call reads. Matching them against each other takes the square of this. */
export const MAX_RUNS = 2000;

/** The fix for input that holds no measurement. */
export const KINDS =
  "Pass a perf_analyzer CSV file, printout or profile export, Triton's statistics or metrics, Model Analyzer's CSV " +
  "files or checkpoint, or trtexec's output";

/** Why no reader knew a file. */
function refusal({ path, text }: TextFile): InputError {
  const refuse = (reason: string, fix: string) => new InputError(reason, fix, { file: path });
  if (text.trim() === "") return refuse("It is empty", KINDS);
  if (/^PK\p{Cc}{2}/u.test(text))
    return refuse("It is a workbook or an archive", "Save the sheet as CSV, or unpack it");
  if (text.includes("\0")) return refuse("It is not text, or is UTF-16 with no byte-order mark", "Save it as UTF-8");
  if (/^model_stats \{/m.test(text)) {
    return refuse("It holds statistics in protobuf's text form", "Ask the client for JSON (as_json=True), or use curl");
  }
  if (/Inferences\/Second/i.test(text)) {
    const fix = "Separate the cells with commas, semicolons or tabs, under one header row with the load in it";
    return refuse('It has no header with both "Inferences/Second" and "Concurrency" or "Request Rate"', fix);
  }
  return refuse("It is not a kind of measurement that tritonsim knows", KINDS);
}

/** A saved terminal session may hold a printout, statistics, metrics and the server's command all at once. */
function readSession(file: TextFile, batchSize: number | undefined): Reading | undefined {
  const parts = [readPrintout(file), readStatistics(file), readPrometheus(file), readTrtexecLog(file, batchSize)];
  const [printout, statistics, metrics, trtexec] = parts;
  const server = serverSettings(file.text);
  const found = parts.filter((part) => part !== undefined);
  if (found.length === 0 && !server) return undefined;
  if (found.every(({ empty }) => empty)) return { server, empty: found[0]?.empty };
  const counters =
    statistics?.counters || metrics ? [statistics, metrics].flatMap((p) => p?.counters ?? []) : undefined;
  return { sweeps: printout?.sweeps, counters, gauges: metrics?.gauges, engines: trtexec?.engines, server };
}

function readFile({ path, text }: TextFile, batchSize: number | undefined): Reading | undefined {
  const file = { path, text: cleanText(text) };
  if (file.text.includes("\0")) return undefined;
  const document =
    readRunFile(file) ??
    readCheckpoint(file) ??
    readProfileExport(file, batchSize) ??
    readTrtexecTimes(file, batchSize);
  return document ?? readSession(file, batchSize) ?? readPerfCsv(file) ?? readAnalyzerCsv(file);
}

/** Loose files from several folders, each with load levels of its own, are several experiments. */
function experimentsOf(readings: FileReading[]): FileReading[][] {
  const folders = [...groupBy(readings, ({ path }) => folderAndName(path)[0]).values()];
  const unlabelled = ({ sweeps }: FileReading) => sweeps?.some(({ label }) => label === undefined);
  return folders.filter((files) => files.some(unlabelled)).length > 1 ? folders : [readings];
}

/**
 * Reads measurement files, each known by its content, and merges those that belong together: a CSV file with its
 * printout and per-model files, and statistics or metrics from before and after.
 *
 * A file of no known kind is an error, unless it merely lies in `context.folder`, which may hold no run. A file that
 * holds no finished measurement is passed over with a warning, unless no other file holds one either.
 */
export function parseRuns(files: TextFile[], context: RunContext = {}): Run[] {
  const readings: FileReading[] = [];
  const skipped: InputError[] = [];
  for (const file of files) {
    const path = file.path === "-" ? "standard input" : file.path;
    const reading = readFile({ path, text: file.text }, context.batchSize);
    if (reading) readings.push({ ...reading, path });
    else if (context.folder === undefined) throw refusal({ path, text: file.text });
    else if (/\.(csv|tsv|xlsx|ods|ckpt)$/i.test(path)) skipped.push(refusal(file));
    if (reading?.empty) {
      skipped.push(
        new InputError(`It holds no finished measurement: ${reading.empty}`, "Measure again", { file: path }),
      );
    }
  }
  const count = readings.reduce((sum, { sweeps = [], engines = [] }) => sum + sweeps.length + engines.length, 0);
  if (count > MAX_RUNS) {
    const reason = `Cannot read ${count} runs at once: the limit is ${MAX_RUNS}`;
    throw new InputError(reason, "Pass only the runs that matter", { file: context.folder ?? readings[0]?.path });
  }
  const runs = experimentsOf(readings).flatMap((experiment) => assembleRuns(experiment, context));
  const [first] = runs;
  if (!first) {
    if (context.folder !== undefined && skipped.length === 0) return [];
    throw skipped[0] ?? new InputError("It holds no measurement", KINDS, { file: readings[0]?.path });
  }
  first.warnings.push(...skipped.map(({ place, reason }) => `${place.file} was skipped. ${reason}`));
  return runs;
}
