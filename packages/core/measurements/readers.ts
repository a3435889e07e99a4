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
  /** What it and the readers after it read, for a message. */
  kinds?: string;
  /**
   * A `document` quotes commands and messages, so its file is no other reader's. A saved terminal session may hold any
   * number of `passage`s. A `table` has its file to itself, unless it was shown in such a session.
   */
  form: "document" | "passage" | "table";
  /** Returns undefined if the file holds nothing of its kind. `batchSize` is the user's, for files that give none. */
  read: (file: TextFile, batchSize?: number) => Reading | undefined;
}

export const READERS: readonly Reader[] = [
  { form: "table", read: readPerfCsv, kinds: "a perf_analyzer CSV file, printout or profile export" },
  { form: "passage", read: readPrintout },
  { form: "passage", read: readProfileExport },
  { form: "passage", read: readStatistics, kinds: "Triton's statistics, metrics or traces" },
  { form: "passage", read: readPrometheus },
  { form: "passage", read: readTrace },
  { form: "passage", read: readTraceSummary },
  { form: "passage", read: readServerCommand },
  { form: "table", read: readAnalyzerCsv, kinds: "Model Analyzer's tables or checkpoint" },
  { form: "passage", read: readAnalyzerTables },
  { form: "document", read: readCheckpoint },
  { form: "passage", read: readTrtexecLog, kinds: "trtexec's output" },
  { form: "passage", read: readTrtexecTimes },
  { form: "document", read: readRunFile },
];

/** The fix for input that holds no measurement. */
export const KINDS = `Pass ${READERS.flatMap(({ kinds }) => kinds ?? []).join("; or ")}`;
