import { readdirSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { decodeConfig, MAX_CONFIG_BYTES } from "../config/mod.ts";
import { InputError } from "../errors.ts";
import { quoted } from "../format.ts";
import type { ModelSource, SourceFile } from "../repository/mod.ts";
import { checkModelCount, parseRelease, parseRepository, type Repository } from "../repository/mod.ts";
import { decodeText } from "../text.ts";
import { readBytes, withFileErrors } from "./io.ts";

/** How much of a model's folder is looked at. A virtual environment or a data set may lie below it. */
const MAX_FOLDER_DEPTH = 4;
const MAX_DEEP_ENTRIES = 2000;
const MAX_PYTHON_BYTES = 2 * 2 ** 20;
const NOT_THE_MODELS_OWN = /(^|\/)(\.[^/]*|__pycache__|site-packages|node_modules)\/$/;

/** How a server is told to read a repository. */
export interface RepositoryOptions {
  /** As tritonserver's `--model-config-name`: a model uses `configs/NAME.pbtxt` if it has that file. */
  modelConfigName?: string | undefined;
  /** Values for the `${name}` variables of configs that are templates. */
  placeholders?: ReadonlyMap<string, string> | undefined;
  /** False for a server with `--disable-auto-complete-config`. Default: true. */
  autoComplete?: boolean | undefined;
  /** The server's release, as in `26.02`. Without it, what depends on the release is a warning at most. */
  tritonVersion?: string | undefined;
}

/** What a path leads to, or undefined for a broken link or a place that may not be entered. */
function look(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** The names in a folder, sorted, with a slash after those of folders. Pipes, devices and broken links are left out. */
function list(folder: string): string[] {
  const entries = withFileErrors("read", folder, () => readdirSync(folder, { withFileTypes: true }));
  const names = entries.flatMap((entry) => {
    const kind = entry.isSymbolicLink() ? look(join(folder, entry.name)) : entry;
    return kind?.isDirectory() ? [`${entry.name}/`] : kind?.isFile() ? [entry.name] : [];
  });
  return names.sort();
}

/** The paths in a model's folder, nearest first. Those of the folder itself and of its subfolders are all there. */
function listModel(folder: string): string[] {
  const entries = list(folder);
  for (const entry of entries) {
    const depth = entry.split("/").length - 1;
    if (!entry.endsWith("/") || NOT_THE_MODELS_OWN.test(entry)) continue;
    if (depth > 1 && (depth >= MAX_FOLDER_DEPTH || entries.length > MAX_DEEP_ENTRIES)) break;
    if (look(`${join(folder, entry)}.`)) for (const name of list(join(folder, entry))) entries.push(entry + name);
  }
  return entries;
}

function readPython(folder: string, entries: string[]): SourceFile[] {
  let budget = MAX_PYTHON_BYTES;
  return entries.flatMap((entry) => {
    const file = join(folder, entry);
    const size = entry.endsWith(".py") ? look(file)?.size : undefined;
    if (size === undefined || size > budget) return [];
    budget -= size;
    return [{ file, text: decodeText(readBytes(file, MAX_PYTHON_BYTES)) }];
  });
}

/** Triton reads the data of warm-up samples and initial states from these folders, which may hold a whole data set. */
function dataSizes(folder: string, entries: string[], config: string): ModelSource["sizes"] {
  const named = new Set(config.split(/["'/]/));
  const files = entries.filter((entry) => /^(warmup|initial_state)\/.*[^/]$/.test(entry) && named.has(basename(entry)));
  return files.length > 0 ? files.map((entry) => [entry, look(join(folder, entry))?.size ?? 0]) : undefined;
}

function readModel(
  root: string,
  name: string,
  { modelConfigName, placeholders, autoComplete, tritonVersion }: RepositoryOptions,
): ModelSource {
  const folder = join(root, name);
  const source: ModelSource = {
    name,
    file: join(folder, "config.pbtxt"),
    autoComplete,
    tritonVersion,
    placeholders: placeholders && [...placeholders],
  };
  try {
    // A hidden folder is no model, whatever it holds: Jupyter keeps copies of configs in one.
    const entries = name.startsWith(".") ? [] : listModel(folder);
    const chosen = [modelConfigName && `configs/${modelConfigName}.pbtxt`, "config.pbtxt"].find(
      (path) => path && entries.includes(path),
    );
    source.entries = entries;
    source.python = readPython(folder, entries);
    if (chosen) {
      source.file = join(folder, chosen);
      source.text = decodeConfig(readBytes(source.file, MAX_CONFIG_BYTES));
      source.sizes = dataSizes(folder, entries, source.text);
    }
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    source.unreadable = { message: error.place.file === source.file ? error.reason : error.message, fix: error.fix };
  }
  return source;
}

function modelFolders(root: string): string[] {
  if (look(root)?.isFile()) {
    const fix = `Name the folder that holds the models' folders${root.endsWith(".pbtxt") ? `: ${join(dirname(root), "..")}` : ""}`;
    throw new InputError("Cannot read it as a model repository: it is a file", fix, { file: root });
  }
  const entries = list(root);
  const names = entries.filter((entry) => entry.endsWith("/")).map((entry) => entry.slice(0, -1));
  checkModelCount(names.length, root);
  const holdsConfig = (...path: string[]) => look(join(root, ...path, "config.pbtxt"))?.isFile();
  if (names.some((name) => holdsConfig(name))) return names;
  const refuse = (cause: string, fix: string) =>
    new InputError(`Cannot read it as a model repository: ${cause}`, fix, { file: root });
  if (holdsConfig()) throw refuse("it is the folder of one model", `Name the folder above it: ${join(root, "..")}`);
  // Models need no config, but then they have version folders or named configs.
  const inside = (name: string) => (look(`${join(root, name)}/.`) ? list(join(root, name)) : []);
  if (names.some((name) => inside(name).some((entry) => /^(\d+|configs)\/$/.test(entry)))) return names;
  const nested = names.find((name) => inside(name).some((entry) => holdsConfig(name, entry)));
  const fix = nested
    ? `Did you mean ${join(root, nested)}?`
    : "Name the folder that holds MODEL/config.pbtxt for each model";
  throw refuse("it holds no model", fix);
}

/**
 * Reads the model repositories that one server is given. A model that is broken or cannot be read does not stop it:
 * see `checkRepository` and `requireLoadable`.
 */
export function readRepository(paths: string | readonly string[], options: RepositoryOptions = {}): Repository {
  const { tritonVersion } = options;
  if (tritonVersion !== undefined && parseRelease(tritonVersion) !== tritonVersion) {
    throw new InputError(`Cannot read the release ${quoted(tritonVersion)}`, "Give `tritonVersion` as in 26.02");
  }
  const roots = typeof paths === "string" ? [paths] : [...new Set(paths.map((path) => join(path, ".")))];
  return parseRepository(roots.flatMap((root) => modelFolders(root).map((name) => readModel(root, name, options))));
}
