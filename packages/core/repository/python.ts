import type { ModelConfig } from "../config/mod.ts";
import { positionsIn } from "../config/mod.ts";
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
  /** Whether the code uses `async_exec`, so that its calls can overlap. */
  overlapped: boolean;
  /** Whether it defines `auto_complete_config`, which can add tensors to the config. */
  completesConfig: boolean;
  /** Whether it calls `set_dynamic_batching` there. */
  setsBatcher: boolean;
}

/** A file with its comments and the insides of its strings blanked, so that offsets hold and only code matches. */
interface Script extends SourceFile {
  code: string;
}

interface Expression {
  script: Script;
  start: number;
  end: number;
}

/** Bounds on the search, which keep it quick on any text. */
const MAX_CALLS = 200;
const MAX_ARGUMENTS = 30;
const MAX_EXPRESSION_LENGTH = 4000;
const MAX_EXPRESSIONS = 50;
const MAX_LOOKUPS = 500;

function blankOut(text: string): string {
  const opener = /#|"""|'''|"|'/g;
  let [code, done] = ["", 0];
  for (let match = opener.exec(text); match; match = opener.exec(text)) {
    const [mark] = match;
    const from = match.index + mark.length;
    let at = from;
    while (
      at < text.length &&
      !(mark.length === 1 && text[at] === "\n") &&
      !(mark !== "#" && text.startsWith(mark, at))
    ) {
      at += mark !== "#" && text[at] === "\\" ? 2 : 1;
    }
    const closed = mark !== "#" && text.startsWith(mark, at);
    const end = Math.min(text.length, closed ? at + mark.length : at);
    const length = end - match.index;
    code +=
      text.slice(done, match.index) +
      (closed && mark.length === 1 ? `"${" ".repeat(length - 2)}"` : " ".repeat(length));
    done = opener.lastIndex = end;
  }
  return code + text.slice(done);
}

/** The expression that starts at an offset and runs to the first of `stops` outside brackets, or to a closing bracket. */
function expressionAt(script: Script, start: number, stops: string): Expression {
  const limit = Math.min(script.code.length, start + MAX_EXPRESSION_LENGTH);
  let end = start;
  for (let depth = 0; end < limit; end++) {
    const character = script.code.charAt(end);
    if ("([{".includes(character)) depth++;
    else if (")]}".includes(character) ? depth-- === 0 : depth === 0 && stops.includes(character)) break;
  }
  return { script, start, end };
}

function codeOf({ script, start, end }: Expression): string {
  return script.code.slice(start, end);
}

/** The arguments of the call whose opening bracket ends at an offset. */
function argumentsAt(script: Script, offset: number): Expression[] {
  const found = [expressionAt(script, offset, ",")];
  for (
    let last = found[0];
    last && script.code[last.end] === "," && found.length < MAX_ARGUMENTS;
    last = found.at(-1)
  ) {
    found.push(expressionAt(script, last.end + 1, ","));
  }
  return found;
}

function* matches(scripts: Script[], pattern: RegExp): Generator<{ script: Script; start: number; end: number }> {
  for (const script of scripts) {
    for (const match of script.code.matchAll(pattern))
      yield { script, start: match.index, end: match.index + match[0].length };
  }
}

/** What is passed for a parameter of the function around an expression, or undefined if it has none of that name. */
function passedFor(name: string, { script, start }: Expression, scripts: Script[]): Expression[] | undefined {
  const from = script.code.lastIndexOf("def ", start);
  const [head, owner] = /^def +(\w+) *\(/.exec(script.code.slice(from, from + 200)) ?? [];
  if (from < 0 || !head) return undefined;
  const parameters = argumentsAt(script, from + head.length).filter((item) => !/^\s*(self|cls)\b/.test(codeOf(item)));
  const position = parameters.findIndex((item) => /\w+/.exec(codeOf(item))?.[0] === name);
  const parameter = parameters[position];
  if (!parameter) return undefined;
  const classAt = script.code.lastIndexOf("class ", from);
  const callee = owner === "__init__" ? /^class +(\w+)/.exec(script.code.slice(classAt, classAt + 200))?.[1] : owner;
  const passed: Expression[] = [];
  for (const call of matches(scripts, new RegExp(`(?<!def |class )\\b${callee}\\(`, "g"))) {
    const given = argumentsAt(call.script, call.end);
    const positional = given.filter((item) => /\S/.test(codeOf(item)) && !/^\s*\w+\s*=(?!=)/.test(codeOf(item)));
    const value = keyword(given, name) ?? positional[position] ?? afterEquals(parameter);
    if (value && passed.push(value) >= MAX_EXPRESSIONS) break;
  }
  return passed;
}

function afterEquals(expression: Expression): Expression | undefined {
  const at = codeOf(expression).indexOf("=");
  return at < 0 ? undefined : { ...expression, start: expression.start + at + 1 };
}

function keyword(given: Expression[], name: string): Expression | undefined {
  const found = given.find((item) => /^\s*(\w+)\s*=(?!=)/.exec(codeOf(item))?.[1] === name);
  return found && afterEquals(found);
}

/** The expressions whose value a variable or attribute may hold: arguments, assignments and what a loop runs over. */
function origins(name: string, isAttribute: boolean, use: Expression, scripts: Script[]): Expression[] {
  const passed = isAttribute ? undefined : passedFor(name, use, scripts);
  if (passed) return passed;
  const pattern = new RegExp(`^[ \\t]*(?:(?:[\\w.]+\\.)?${name} *(?::[^=\\n]{1,80})?=(?!=)|for ${name} in )`, "gm");
  const found: Expression[] = [];
  for (const { script, end } of matches(scripts, pattern)) {
    if (found.push(expressionAt(script, end, "\n")) >= MAX_EXPRESSIONS) break;
  }
  return found;
}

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
    const strings = Array.from(code.matchAll(/" *"/g), ({ 0: { length }, index }) =>
      expression.script.text.slice(expression.start + index + 1, expression.start + index + length - 1),
    );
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
  return {
    calls,
    overlapped: mentions(/\.async_exec\b/),
    completesConfig,
    setsBatcher: completesConfig && mentions(/\.set_dynamic_batching\(/),
  };
}
