import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatPercent, formatTime, InputError, type Run, type RunContext } from "@tritonsim/core";
import { readRuns, withFileErrors, writeAtomically } from "@tritonsim/core/files";
import { monitoringPages, Prometheus } from "@tritonsim/triton/monitoring";
import { progress, warn } from "../terminal/mod.ts";
import { type MonitoringFlags, momentOf } from "./options.ts";

type Hints = Pick<RunContext, "model" | "batchSize" | "traceRate">;

/** Reading that takes less than this shows no progress. */
const QUICK_MS = 1000;

/** Reads runs, and says how far it is if that takes long. */
export function readShowingProgress(paths: string[], { model, batchSize, traceRate }: Hints): Run[] {
  const [shown, startMs] = [progress(), performance.now()];
  const onProgress = (share: number) => {
    if (performance.now() - startMs > QUICK_MS) shown.update(`Reading the files: ${formatPercent(share)}`);
  };
  try {
    return readRuns(paths, { model, batchSize, traceRate, onProgress });
  } finally {
    shown.done();
  }
}

function pagePath(folder: string, page: number): string {
  return join(folder, `page-${String(page).padStart(4, "0")}.json`);
}

/** Fetches into a folder that is new or empty. A fetch that fails leaves nothing, since a part would pass for the whole. */
async function fetchInto(
  folder: string,
  prometheus: Prometheus,
  range: { fromSeconds: number; toSeconds: number },
  selector?: string,
) {
  const made = withFileErrors("write", folder, () => mkdirSync(folder, { recursive: true }));
  if (withFileErrors("write", folder, () => readdirSync(folder)).length > 0)
    throw new InputError("Cannot save the monitoring there: the folder is not empty", "Name a new folder", {
      file: folder,
    });
  const shown = progress();
  const written: string[] = [];
  try {
    for await (const { text, share } of monitoringPages(prometheus, { ...range, selector, onWarning: warn })) {
      const path = pagePath(folder, written.length + 1);
      writeAtomically(path, text);
      written.push(path);
      shown.update(`Fetching from Prometheus: ${formatPercent(share)}`);
    }
  } catch (error) {
    for (const path of made === undefined ? written : [folder]) rmSync(path, { recursive: true });
    throw error;
  } finally {
    shown.done();
  }
}

/** The one run that monitoring is meant to be. */
export function soleRun(runs: Run[]): Run {
  const [run, other] = runs;
  for (const warning of runs.flatMap(({ warnings }) => warnings)) warn(warning);
  if (run && !other) return run;
  const fix = "Put the monitoring of one deployment in one folder, with no other measurement";
  throw new InputError(`Cannot take ${runs.length} runs for one deployment's monitoring`, fix);
}

function freeFolder(beside: string, toSeconds: number): string {
  const stem = join(
    beside,
    `monitoring-${formatTime(toSeconds).replace(" ", "T").replace(" UTC", "Z").replaceAll(":", "")}`,
  );
  let folder = stem;
  for (let copy = 2; existsSync(folder); copy++) folder = `${stem}-${copy}`;
  return folder;
}

/**
 * Reads the runs in some paths and, under `--prometheus`, in what it fetches. That is read from its files, as it will be
 * next time. They are kept under `--save`, or else in a new folder in `keptIn`, if there is one.
 */
export async function readRunsWith(
  paths: string[],
  flags: MonitoringFlags & Hints,
  keptIn?: string,
): Promise<{ runs: Run[]; saved?: string | undefined }> {
  const { prometheus: url, since = "24h", until = "0s", selector, save } = flags;
  if (url === undefined) {
    const [unused] =
      Object.entries({ since: flags.since, until: flags.until, selector, save }).find(
        ([, value]) => value !== undefined,
      ) ?? [];
    if (unused)
      throw new InputError(
        `Cannot use --${unused} without --prometheus`,
        "Give the server's address, or leave the flag out",
      );
    if (paths.length === 0)
      throw new InputError("No measurement was given", "Name files or folders, or a model repository and --prometheus");
    return { runs: readShowingProgress(paths, flags) };
  }
  const toSeconds = Math.ceil(momentOf(until, Date.now() / 1000));
  const fromSeconds = Math.max(0, momentOf(since, toSeconds));
  if (fromSeconds >= toSeconds)
    throw new InputError("Cannot fetch a time that ends before it starts", "Give a --since before --until");
  const prometheus = new Prometheus(url, process.env.PROMETHEUS_TOKEN?.trim());
  // A mistake in the other paths shows before the wait for the server.
  for (const path of paths.filter((one) => one !== "-")) withFileErrors("read", path, () => statSync(path));
  const saved = save ?? (keptIn === undefined ? undefined : freeFolder(keptIn, toSeconds));
  const folder = saved ?? withFileErrors("write", tmpdir(), () => mkdtempSync(join(tmpdir(), "tritonsim-")));
  try {
    await fetchInto(folder, prometheus, { fromSeconds, toSeconds }, selector);
    const runs = readShowingProgress([...paths, folder], flags);
    const named = (text: string) =>
      text.replaceAll(`${pagePath(folder, 1)}: `, `${folder}: `).replaceAll(folder, saved ?? prometheus.name);
    return { runs: runs.map((run) => ({ ...run, name: named(run.name), warnings: run.warnings.map(named) })), saved };
  } finally {
    if (saved === undefined) rmSync(folder, { recursive: true, force: true });
  }
}
