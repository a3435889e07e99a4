/** Every kind of measurement file. To add one, write its reader in this folder and list it here. */
import type { TextFile } from "../tables/mod.ts";
import { readCheckpoint } from "./analyzer_checkpoint.ts";
import { readAnalyzerCsv, readAnalyzerTables } from "./analyzer_csv.ts";
import { readServerCommand } from "./command_line.ts";
import { readPerfCsv } from "./perf_csv.ts";
import { readPrintout } from "./printout.ts";
import { readProfileExport } from "./profile_export.ts";
import { readPrometheus } from "./prometheus.ts";
import type { Reading } from "./reading.ts";
import { readRunFile } from "./run_file.ts";
import { readStatistics } from "./statistics.ts";
import { readTrace } from "./trace.ts";
import { readTraceSummary } from "./trace_summary.ts";
import { readTrtexecLog, readTrtexecTimes } from "./trtexec.ts";

interface Reader {
  /** What it reads, for a message. */
  kind?: string;
  /**
   * A `document` quotes commands and messages, so its file is no other reader's. A saved terminal session may hold any
   * number of `passage`s. A `table` has its file to itself, unless it was shown in such a session.
   */
  form: "document" | "passage" | "table";
  /** Returns undefined if the file holds nothing of its kind. `batchSize` is the user's, for files that give none. */
  read: (file: TextFile, batchSize?: number) => Reading | undefined;
}

export const READERS: readonly Reader[] = [
  { kind: "perf_analyzer's CSV file", form: "table", read: readPerfCsv },
  { kind: "printout", form: "passage", read: readPrintout },
  { kind: "or profile export", form: "document", read: readProfileExport },
  { kind: "Triton's statistics", form: "passage", read: readStatistics },
  { kind: "metrics", form: "passage", read: readPrometheus },
  { kind: "or trace file", form: "passage", read: readTrace },
  { form: "passage", read: readTraceSummary },
  { kind: "Model Analyzer's tables", form: "table", read: readAnalyzerCsv },
  { form: "passage", read: readAnalyzerTables },
  { kind: "or checkpoint", form: "document", read: readCheckpoint },
  { kind: "or trtexec's output", form: "passage", read: readTrtexecLog },
  { form: "document", read: readTrtexecTimes },
  { form: "document", read: readRunFile },
  { form: "passage", read: readServerCommand },
];

/** The fix for input that holds no measurement. */
export const KINDS = `Pass ${READERS.flatMap(({ kind }) => kind ?? []).join(", ")}`;
