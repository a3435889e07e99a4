import { InputError } from "../errors.ts";
import { quoted } from "../format.ts";
import { faultError } from "./fault.ts";
import { fieldsOf, isRepeated } from "./message.ts";
import { Binder } from "./parse.ts";
import { type Item, itemsOf, type PathStep, resolvePath, splitPath } from "./path.ts";
import { stringLiteral } from "./scalars.ts";
import { parseSyntax, type Span, type TextField, type TextMessage } from "./syntax.ts";
import { nextToken } from "./tokens.ts";

/** A change to one field of a config. */
export interface ConfigEdit {
  /** As in `dynamic_batching.preferred_batch_size` or `instance_group[1].count`. Without an index, every item changes. */
  path: string;
  /** In the text format: `8`, `KIND_CPU`, `[2, 4]`, `{}`. A string needs no quotes. Leave it out to remove the field. */
  value?: string | undefined;
}

interface Splice extends Span {
  text: string;
}

/** Checks a value against its field, and gives the text to write. */
function valueText(given: string, { name, field, item }: PathStep): string {
  const many = isRepeated(field) && item === undefined;
  let text = given.trim();
  if (field[1] === "string" && !fieldsOf(field) && !(many ? /^["'[]/ : /^["']/).test(text)) text = stringLiteral(given);
  if (many && !text.startsWith("[")) text = `[ ${text} ]`;
  const source = `${name}: ${text}`;
  const tree = parseSyntax(source);
  const binder = new Binder();
  if ("fields" in tree) binder.message(tree, { [name]: many ? field : [field[0], field[1]] });
  const fault = "fields" in tree ? binder.faults[0] : tree;
  if (fault) throw new InputError(fault.message, fault.fix);
  const [mention, extra] = "fields" in tree ? tree.fields : [];
  if (!mention || extra)
    throw new InputError(
      `Cannot set ${name} to ${quoted(given)}: that is more than one value`,
      "Set one field at a time",
    );
  return source.slice(mention.valueStart, mention.end);
}

/** The text of a field that is not there yet, with all that lies between it and the value. */
function newField([step, ...rest]: PathStep[], value: string): string {
  if (!step) return value;
  const { name, field, item } = step;
  const keyType = field[2]?.key;
  if (!keyType && Number(item) > 0) throw pastEnd(step, 0);
  if (rest.length === 0) return `${name}${value.startsWith("{") ? "" : ":"} ${value}`;
  const key = keyType ? `key: ${valueText(item ?? "", { name: "key", field: [1, keyType] })} ` : "";
  const message = `{ ${key}${newField(rest, value)} }`;
  return field[2]?.list ? `${name} [ ${message} ]` : `${name} ${message}`;
}

function pastEnd({ name, item }: PathStep, count: number): InputError {
  return new InputError(
    `Cannot find ${name}[${item}]: the list has ${count} items`,
    `Count from 0; ${name}[${count}] adds an item`,
  );
}

function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

/** Adds a field at the end of a message: on a line of its own if the closing brace has one, else inline. */
function insertion(text: string, message: TextMessage, field: string): Splice {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  if (message.start === 0) {
    const gap = text === "" || text.endsWith("\n") ? "" : newline;
    return { start: text.length, end: text.length, text: `${gap}${field}${newline}` };
  }
  const closer = message.end - 1;
  const start = lineStart(text, closer);
  const before = text.slice(start, closer);
  if (before.trim() !== "") return { start: closer, end: closer, text: `${/\s$/.test(before) ? "" : " "}${field} ` };
  const last = message.fields.at(-1);
  const lead = last && text.slice(lineStart(text, last.start), last.start);
  return { start, end: start, text: `${lead?.trim() === "" ? lead : `${before}  `}${field}${newline}` };
}

/** Removes a stretch of text, and its lines if nothing else is on them. */
function removal(text: string, { start, end }: Span): Splice {
  const from = lineStart(text, start);
  const rest = /[ \t]*(?:\r?\n|$)/y;
  rest.lastIndex = end;
  const alone = /^[ \t]*$/.test(text.slice(from, start)) && rest.test(text);
  // A space keeps the neighbours apart, where nothing else does.
  const gap = /\S/.test(text[start - 1] ?? "") && /\S/.test(text[end] ?? "") ? " " : "";
  return alone ? { start: from, end: rest.lastIndex, text: "" } : { start, end, text: gap };
}

/** Removes a field or an item, with the comma or semicolon that follows it. */
function removalWithSeparator(text: string, span: Span): Splice[] {
  const next = nextToken(text, span.end);
  if (next.kind !== "symbol" || !",;".includes(next.text)) return [removal(text, span)];
  if (text.slice(span.end, next.start).includes("#")) return [removal(text, span), removal(text, next)];
  return [removal(text, { start: span.start, end: next.end })];
}

function removeItems(text: string, items: Item[]): Splice[] {
  const doomed = new Set(items.map(({ value }) => value));
  return [...new Set(items.map(({ mention }) => mention))].flatMap((mention) => {
    const lastKept = mention.values.findLast((value) => !doomed.has(value));
    if (!lastKept) return removalWithSeparator(text, mention);
    const splices = mention.values.flatMap((value) => (doomed.has(value) ? removalWithSeparator(text, value) : []));
    // A list may not end with a comma.
    return lastKept === mention.values.at(-1) ? splices : [...splices, removal(text, nextToken(text, lastKept.end))];
  });
}

function replaceField(text: string, mentions: TextField[], value: string | undefined): Splice[] {
  return mentions.flatMap((mention, index) => {
    if (index > 0 || value === undefined) return removalWithSeparator(text, mention);
    return [replacement(text, { start: mention.valueStart, end: mention.end }, value)];
  });
}

function replacement(text: string, { start, end }: Span, value: string): Splice {
  return { start, end, text: /\w/.test(text[end] ?? "") ? `${value} ` : value };
}

function splicesFor(
  text: string,
  message: TextMessage,
  [step, ...rest]: PathStep[],
  value: string | undefined,
): Splice[] {
  if (!step) return [];
  const items = itemsOf(message, step);
  const mentions = message.fields.filter(({ name }) => name === step.name);
  const isEntry = step.field[2]?.key !== undefined && rest.length === 1;
  if (rest.length === 0 && step.item === undefined && mentions.length > 0) return replaceField(text, mentions, value);
  if (value === undefined && (rest.length === 0 || isEntry)) return removeItems(text, items);
  if (items.length > 0) {
    return items.flatMap((item) => {
      if (rest.length === 0) return [replacement(text, item.value, value ?? "")];
      return item.value.kind === "message" ? splicesFor(text, item.value, rest, value) : [];
    });
  }
  if (value === undefined) return [];
  if (step.field[2]?.key) return [insertion(text, message, newField([step, ...rest], value))];
  const count = mentions.reduce((sum, { values }) => sum + values.length, 0);
  if (Number(step.item) > count) throw pastEnd(step, count);
  return [insertion(text, message, newField([{ ...step, item: undefined }, ...rest], value))];
}

/**
 * Changes fields in a config's text, and creates what is missing on the way to them. Every other byte stays: comments,
 * layout and line ends.
 *
 * @example
 * ```ts
 * import { editConfig } from "tritonsim";
 * import assert from "node:assert";
 *
 * const text = editConfig("max_batch_size: 4 # the engine's limit\n", [{ path: "max_batch_size", value: "8" }]);
 * assert.equal(text, "max_batch_size: 8 # the engine's limit\n");
 * ```
 */
export function editConfig(text: string, edits: readonly ConfigEdit[]): string {
  return edits.reduce((current, { path, value }) => {
    const tree = parseSyntax(current);
    if (!("fields" in tree)) throw faultError(current, tree);
    const steps = resolvePath(splitPath(path));
    const last = steps.at(-1);
    const splices = splicesFor(current, tree, steps, value === undefined || !last ? undefined : valueText(value, last));
    let [result, done] = ["", 0];
    for (const splice of splices.sort((a, b) => a.start - b.start)) {
      result += current.slice(done, splice.start) + splice.text;
      done = splice.end;
    }
    return result + current.slice(done);
  }, text);
}
