/** Finds one's way in Python source without running or parsing it. */
import type { SourceFile } from "./source.ts";

/** A file with its comments and the insides of its strings blanked, so that offsets hold and only code matches. */
export interface Script extends SourceFile {
  code: string;
}

export interface Expression {
  script: Script;
  start: number;
  end: number;
}

/** Bounds on a search, which keep it quick on any text. */
const MAX_ARGUMENTS = 30;
const MAX_EXPRESSION_LENGTH = 4000;
export const MAX_EXPRESSIONS = 50;

export function blankOut(text: string): string {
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

export function codeOf({ script, start, end }: Expression): string {
  return script.code.slice(start, end);
}

/** The arguments of the call whose opening bracket ends at an offset. */
export function argumentsAt(script: Script, offset: number): Expression[] {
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

export function* matches(
  scripts: Script[],
  pattern: RegExp,
): Generator<{ script: Script; start: number; end: number }> {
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

/** The value of a keyword among arguments, or of a key among a dict's items. */
export function keyword(given: Expression[], name: string): Expression | undefined {
  for (const item of given) {
    const [head, word, key] = /^\s*(?:(\w+)\s*=(?!=)|(" *")\s*:)/.exec(codeOf(item)) ?? [];
    if (head === undefined) continue;
    const value = { ...item, start: item.start + head.length };
    if ((key ? stringsIn({ ...item, end: value.start })[0] : word) === name) return value;
  }
  return undefined;
}

/** The contents of the string literals in an expression. */
export function stringsIn(expression: Expression): string[] {
  const { script, start } = expression;
  return Array.from(codeOf(expression).matchAll(/" *"/g), ({ 0: { length }, index }) =>
    script.text.slice(start + index + 1, start + index + length - 1),
  );
}

/** The arguments or items between the brackets that enclose an offset. */
export function itemsAround(script: Script, offset: number): Expression[] {
  for (let [at, depth] = [offset - 1, 0]; at >= Math.max(0, offset - MAX_EXPRESSION_LENGTH); at--) {
    const character = script.code.charAt(at);
    if (")]}".includes(character)) depth++;
    else if ("([{".includes(character) && depth-- === 0) return argumentsAt(script, at + 1);
  }
  return [];
}

/** The expressions whose value a variable or attribute may hold: arguments, assignments and what a loop runs over. */
export function origins(name: string, isAttribute: boolean, use: Expression, scripts: Script[]): Expression[] {
  const passed = isAttribute ? undefined : passedFor(name, use, scripts);
  if (passed) return passed;
  const pattern = new RegExp(`^[ \\t]*(?:(?:[\\w.]+\\.)?${name} *(?::[^=\\n]{1,80})?=(?!=)|for ${name} in )`, "gm");
  const found: Expression[] = [];
  for (const { script, end } of matches(scripts, pattern)) {
    if (found.push(expressionAt(script, end, "\n")) >= MAX_EXPRESSIONS) break;
  }
  return found;
}
