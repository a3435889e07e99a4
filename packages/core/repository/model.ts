import type { Fault, ModelConfig } from "../config/mod.ts";
import { create, fillPlaceholders, readConfig } from "../config/mod.ts";
import { completeBackend } from "./backends.ts";
import { withDefaults } from "./defaults.ts";
import { existingVersions, versionsToLoad } from "./layout.ts";
import { type PythonScan, scanPython } from "./python.ts";
import { isAtLeast } from "./release.ts";
import type { ModelSource } from "./source.ts";

/** One model of a repository. It is plain data, which `structuredClone` can copy. */
export interface Model {
  /** The name of its folder, by which Triton serves it. */
  name: string;
  /** The path of its config. */
  file: string;
  /** The text of its config, as it stands in the file. */
  text: string;
  /** The config as written, with nothing filled in. */
  written: ModelConfig;
  /** The config as Triton would serve it. `KIND_AUTO` and an empty `gpus` stay, since the host settles those. */
  config: ModelConfig;
  /** As in `python` or `tensorrt`; `ensemble` for an ensemble; empty if only the model's files could tell. */
  backend: string;
  /** Whether the dynamic batcher in `config` is not written, but assumed to be added by the backend. */
  assumedBatcher: boolean;
  /** The versions that load, highest first. Empty where the version folders are absent or unknown. */
  versions: number[];
  /** The models that its Python code seems to call through BLS. They need not be in the repository. */
  callees: string[];
  /** What the text of its Python files shows. */
  python: PythonScan;
  /** Why its config does not parse, if it does not. */
  faults: Fault[];
  /** False if a fault hid part of the config, so that `config` is not what its author meant. */
  understood: boolean;
  source: ModelSource;
}

/** Whether the backend's auto-completion adds `dynamic_batching {}` to a config that names no scheduler. */
function addsBatcher(config: ModelConfig, python: PythonScan, source: ModelSource): boolean {
  if (config.max_batch_size <= 1 || config.dynamic_batching || config.sequence_batching || config.ensemble_scheduling)
    return false;
  if (config.backend === "onnxruntime") return config.input.length === 0 || config.output.length === 0;
  // dali_backend's `AutofillConfig`.
  if (config.backend === "dali") return isAtLeast(source, "22.11") !== false;
  return config.backend === "tensorrt" || (config.backend === "python" && python.setsBatcher);
}

/** Reads one model. `scan` is the result for its Python files, if that is known already. */
export function parseModel(source: ModelSource, modelNames: ReadonlySet<string>, scan?: PythonScan): Model {
  const { name, text = "", file = `${name}/config.pbtxt`, entries } = source;
  const { config: written, faults, understood } = readConfig(fillPlaceholders(text, source.placeholders));
  const completed = { ...written, name: written.name || name, ...completeBackend(written, name, entries) };
  const python = scan ?? scanPython(source.python ?? [], written.parameters, modelNames);
  const assumedBatcher = source.autoComplete !== false && addsBatcher(completed, python, source);
  const config = withDefaults(
    assumedBatcher ? { ...completed, dynamic_batching: create("DynamicBatching") } : completed,
  );
  return {
    name,
    file,
    text,
    written,
    config,
    backend: config.ensemble_scheduling ? "ensemble" : config.backend,
    assumedBatcher,
    versions: versionsToLoad(config, existingVersions(entries)),
    callees: [...new Set(python.calls.flatMap(({ targets }) => targets))],
    python,
    faults,
    understood: understood && !source.unreadable,
    source,
  };
}
