import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { definedFields } from "../collections.ts";
import { InputError } from "../errors.ts";
import type { Run, RunContext } from "../measurements/mod.ts";
import { KINDS, makeRun, parseRuns } from "../measurements/mod.ts";
import type { TextFile } from "../tables/mod.ts";
import { decodeText } from "../text.ts";
import { readBytes, withFileErrors } from "./io.ts";
import { readRepository } from "./repository.ts";

/** The largest measurement file. */
export const MAX_MEASUREMENT_BYTES = 128 * 2 ** 20;
/** The most entries in a run folder. */
export const MAX_FOLDER_ENTRIES = 2000;
/** How far below a given folder run folders are looked for. */
const MAX_DEPTH = 2;

/** What tends to lie in a run folder, can be large, and is never a measurement. */
const NOT_MEASURED = /^\.|\.(onnx|plan|engine|trt|pt|bin|npy|png|jpe?g|mp4|pdf|html|md|py|sh|tar|gz|zip)$/i;
/** Model Analyzer keeps one search's output in these. */
const ANALYZER_FOLDERS = ["results", "checkpoints"];

type Defaults = Omit<RunContext, "folder">;

function isFolder(path: string): boolean {
  return path !== "-" && withFileErrors("read", path, () => statSync(path).isDirectory());
}

function readText(path: string): TextFile {
  return { path, text: decodeText(readBytes(path, MAX_MEASUREMENT_BYTES)) };
}

/** Broken links, pipes and sockets are neither files nor folders. */
function list(folder: string): { files: string[]; folders: string[] } {
  const names = withFileErrors("read", folder, () => readdirSync(folder));
  if (names.length > MAX_FOLDER_ENTRIES) {
    const reason = `Cannot read a folder of ${names.length} entries: the limit is ${MAX_FOLDER_ENTRIES}`;
    throw new InputError(reason, "Name the measurement files themselves", { file: folder });
  }
  const paths = names
    .filter((name) => !NOT_MEASURED.test(name))
    .sort()
    .map((name) => join(folder, name))
    .filter((path) => existsSync(path));
  return { files: paths.filter((path) => statSync(path).isFile()), folders: paths.filter(isFolder) };
}

function isRepository(folder: string): boolean {
  if (basename(resolve(folder)) === "model_repository") return true;
  // The limit on entries is a run folder's. This one may hold any number of pictures, or of models.
  const names = withFileErrors("read", folder, () => readdirSync(folder));
  return names.some((name) => !name.startsWith(".") && existsSync(join(folder, name, "config.pbtxt")));
}

/** The runs in a folder and below it, and the files that they were read from. */
interface Found {
  runs: Run[];
  texts: TextFile[];
}

/** Whether runs are the parts of one, as when scrapes and traces are kept in folders beside the printout. */
function areParts(runs: Run[], { repository }: Defaults): boolean {
  const holds = (run: Run) => [run.points.length > 0, run.totals.size > 0 && !run.traces, run.traces, run.engine];
  const kinds = runs.flatMap((run) => holds(run).flatMap((held, kind) => (held ? kind : [])));
  return runs.length > 1 && new Set(kinds).size === kinds.length && runs.every((run) => run.repository === repository);
}

function readFolder(folder: string, defaults: Defaults, depth = 0): Found {
  const { files, folders } = list(folder);
  const repositories = folders.filter((path) => !basename(path).startsWith("output_") && isRepository(path));
  const named = repositories.find((path) => basename(path) === "model_repository");
  const own = named ?? (repositories.length === 1 ? repositories[0] : undefined);
  const context = { ...defaults, repository: own === undefined ? defaults.repository : readRepository(own) };
  const analyzer = folders.filter((path) => ANALYZER_FOLDERS.includes(basename(path)));
  const texts = [...files, ...analyzer.flatMap((path) => list(path).files)].map(readText);
  const here = { runs: parseRuns(texts, { ...context, folder }), texts };
  const [first] = here.runs;
  const rest = folders.filter((path) => !repositories.includes(path) && !(first && analyzer.includes(path)));
  const below = (depth === MAX_DEPTH ? [] : rest).flatMap((path) => {
    try {
      return readFolder(path, context, depth + 1);
    } catch (error) {
      // Beside a measurement, a folder is as likely to hold its inputs.
      if (!first || !(error instanceof InputError)) throw error;
      first.warnings.push(`${path} was skipped. ${error.message}`);
      return [];
    }
  });
  const parts = [here, ...below].filter(({ runs }) => runs.length > 0);
  const all = { runs: parts.flatMap(({ runs }) => runs), texts: parts.flatMap((part) => part.texts) };
  return parts.length > 1 && areParts(all.runs, context)
    ? { ...all, runs: parseRuns(all.texts, { ...context, folder }) }
    : all;
}

/**
 * Reads measurements from files, standard input (`-`) and run folders. The files of a folder make one run, with the
 * configs in its `model_repository`. Loose files are merged where they plainly belong together, and a model repository
 * among the paths gives them its configs; alone, it makes a run with no figures.
 * `defaults` fills in what the files do not say.
 */
export function readRuns(paths: string[], defaults: Defaults = {}): Run[] {
  const distinct = [...new Map(paths.map((path) => [path === "-" ? path : resolve(path), path])).values()];
  const folders = distinct.filter(isFolder);
  const files = distinct.filter((path) => !folders.includes(path));
  const repositories = folders.filter(isRepository);
  const [only, second] = repositories;
  const shared =
    only !== undefined && second === undefined ? { ...defaults, repository: readRepository(only) } : defaults;

  const runs = folders
    .filter((folder) => !repositories.includes(folder))
    .flatMap((folder) => {
      const found = readFolder(folder, shared).runs;
      if (found.length === 0) throw new InputError("This folder holds no measurement", KINDS, { file: folder });
      return found;
    });
  if (second === undefined) runs.push(...(files.length > 0 ? parseRuns(files.map(readText), shared) : []));
  else runs.push(...runsBesideRepositories(files, repositories, defaults));
  if (runs.length > 0 || only === undefined) return runs;
  const { repository, model, batchSize } = shared;
  return [makeRun(only, { repository, settings: definedFields({ model, batchSize }) })];
}

/** A shell expands `run1/* run2/*` to loose files and several repositories: each goes with the files beside it. */
function runsBesideRepositories(files: string[], repositories: string[], defaults: Defaults): Run[] {
  const parentOf = (path: string) => dirname(resolve(path));
  const parents = repositories.map(parentOf);
  if (
    files.length === 0 ||
    new Set(parents).size < parents.length ||
    files.some((file) => !parents.includes(parentOf(file)))
  ) {
    const fix = "Put each repository in a folder with its measurements, and pass those folders";
    throw new InputError("Cannot tell which of several model repositories each file was measured under", fix);
  }
  return repositories.flatMap((path) => {
    const own = files.filter((file) => parentOf(file) === parentOf(path)).map(readText);
    return parseRuns(own, { ...defaults, repository: readRepository(path), folder: dirname(path) });
  });
}
