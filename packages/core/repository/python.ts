import type { ModelConfig } from "../config/mod.ts";
import { positionsIn } from "../config/mod.ts";
import { findTensorUses, type TensorUse } from "./python_tensors.ts";
import {
  argumentsAt,
  blankOut,
  codeOf,
  type Expression,
  keyword,
  MAX_EXPRESSIONS,
  matches,
  origins,
  type Script,
  stringsIn,
} from "./python_text.ts";
import type { SourceFile } from "./source.ts";

/** A place where Python code builds a request to another model. */
export interface BlsCall {
  file: string;
  line: number;
  /** The models that it may go to. Empty if the text does not show which. */
  targets: string[];
}

/** What can be told from the text of a model's Python files, which are never run. */
export interface PythonScan {
  calls: BlsCall[];
  /** The tensors of other models that it names in a literal. */
  tensors: TensorUse[];
  /** Whether the code uses `async_exec`, so that its calls can overlap. */
  overlapped: boolean;
  /** Whether it defines `auto_complete_config`, which can add tensors to the config. */
  completesConfig: boolean;
  /** Whether it calls `set_dynamic_batching` there. */
  setsBatcher: boolean;
}

/** Bounds on the search, which keep it quick on any text. */
const MAX_CALLS = 200;
const MAX_LOOKUPS = 500;

/** What a search for model names has to go on, and how many more variables it may look up. */
interface Search {
  scripts: Script[];
  parameters: ModelConfig["parameters"];
  modelNames: ReadonlySet<string>;
  lookupsLeft: number;
}

/** Follows an expression back to the model names that it may stand for. */
function resolve(first: Expression, search: Search): string[] {
  const { scripts, parameters, modelNames } = search;
  const targets = new Set<string>();
  const seen = new Set<string>();
  // A string is taken at its word while nothing but plain names leads to it; otherwise it has to name a model.
  const queue = [{ expression: first, direct: true }];
  for (const { expression, direct } of queue) {
    const code = codeOf(expression);
    // The pieces of a name that is put together at run time are not names.
    if (/\bf"|" *[+%]|\+ *"|"\.format\b/.test(code)) continue;
    const strings = stringsIn(expression);
    const configured = strings.flatMap((key) => parameters.get(key)?.string_value ?? []);
    const literal = direct && /^[\s(]*" *"[\s)]*$/.test(code);
    const lookedUp = !literal && configured.length > 0;
    for (const name of lookedUp ? configured : strings) {
      if (name !== "" && (literal || (lookedUp && direct && configured.length === 1) || modelNames.has(name)))
        targets.add(name);
    }
    if (lookedUp) continue;
    for (const [path] of code.matchAll(/\b[A-Za-z_][\w.]*(?![\w.("])/g)) {
      const name = path.slice(path.lastIndexOf(".") + 1);
      const key = `${expression.script.file}:${path}`;
      if (name === "" || name === "self" || seen.has(key) || seen.size + queue.length >= MAX_EXPRESSIONS) continue;
      if (search.lookupsLeft-- <= 0) break;
      seen.add(key);
      for (const origin of origins(name, name !== path, expression, scripts)) {
        queue.push({ expression: origin, direct: direct && code.trim() === path });
      }
    }
  }
  return [...targets];
}

/** Finds the BLS calls in a model's Python files, through literals, variables, helper functions and config parameters. */
export function scanPython(
  files: readonly SourceFile[],
  parameters: ModelConfig["parameters"],
  modelNames: ReadonlySet<string>,
): PythonScan {
  const scripts = files.map((file) => ({ ...file, code: blankOut(file.text) }));
  const mentions = (pattern: RegExp) => scripts.some(({ code }) => pattern.test(code));
  const search = { scripts, parameters, modelNames, lookupsLeft: MAX_LOOKUPS };
  const calls: BlsCall[] = [];
  for (const { script, start, end } of matches(scripts, /(?<!class )\bInferenceRequest\s*\(/g)) {
    const target = keyword(argumentsAt(script, end), "model_name");
    const targets = target ? resolve(target, search) : [];
    if (calls.push({ file: script.file, line: positionsIn(script.text)(start).line, targets }) >= MAX_CALLS) break;
  }
  const completesConfig = mentions(/\bdef auto_complete_config\b/);
  const targetsOf = (name: Expression) => resolve(name, search);
  search.lookupsLeft = MAX_LOOKUPS;
  return {
    calls,
    tensors: calls.length > 0 ? findTensorUses(scripts, targetsOf) : [],
    overlapped: mentions(/\.async_exec\b/),
    completesConfig,
    setsBatcher: completesConfig && mentions(/\.set_dynamic_batching\(/),
  };
}
