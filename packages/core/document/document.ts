import { Document, isCollection, isMap, isNode, isScalar, Lexer, LineCounter, parseDocument, visit } from "yaml";
import type * as z from "zod/mini";
import { isRecord } from "../collections.ts";
import { InputError, type Place } from "../errors.ts";
import { MAX_DEPTH, type Path, tooDeep, validate } from "./validate.ts";

/** The largest profile or scenario file. */
export const MAX_DOCUMENT_BYTES = 4 * 2 ** 20;

/** The most words, marks and gaps in one. The parser takes several hundred bytes of memory for each. */
const MAX_TOKENS = 500_000;

function checkTokenCount(text: string, file: string | undefined): void {
  if (text.length < MAX_TOKENS / 4) return;
  let count = 0;
  for (const _ of new Lexer().lex(text)) {
    if (++count <= MAX_TOKENS) continue;
    const reason = `Cannot read it: it has more than the limit of ${MAX_TOKENS} YAML tokens`;
    throw new InputError(reason, "Check that it is the right file, and keep long lists of arrivals in a CSV file", {
      file,
    });
  }
}

/** The parser's own check compares every key with every other. */
function checkKeysDiffer(document: Document, at: (offset: number) => Place): void {
  visit(document, {
    // The way to a collection holds the document, and each map with its pair.
    Seq(_, { range }, path) {
      if (path.length > 2 * MAX_DEPTH + 2) throw tooDeep(at(range?.[0] ?? 0));
    },
    Map(_, { items, range }, path) {
      if (path.length > 2 * MAX_DEPTH + 2) throw tooDeep(at(range?.[0] ?? 0));
      const seen = new Set<string>();
      for (const key of items.flatMap((pair) => (isScalar(pair.key) ? pair.key : []))) {
        const name = String(key.value);
        if (seen.has(name)) throw new InputError(`"${name}" is given twice`, "Remove one", at(key.range?.[0] ?? 0));
        seen.add(name);
      }
    },
  });
}

/** Where a path leads in a document: to the key of its last step that exists. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    if (!isCollection(node)) break;
    const pair = isMap(node) ? node.items.find((item) => String(item.key) === String(key)) : undefined;
    node = isMap(node) ? pair?.value : node.items[Number(key)];
    const marker = pair?.key ?? node;
    if (isNode(marker)) offset = marker.range?.[0] ?? offset;
  }
  return offset;
}

/** The fix for a syntax error. Text that was copied from a page brings along things that the parser cannot name. */
function syntaxFix(text: string): string {
  if (/^```/m.test(text)) return "Remove the lines with ```";
  return text.includes("\u00a0") ? "Replace the file's non-breaking spaces with plain ones" : "Correct that line";
}

/** Reads YAML or JSON whose `version` is at most `version`, and checks it against a schema. */
export function readDocument<T>(text: string, file: string | undefined, schema: z.ZodMiniType<T>, version: number): T {
  checkTokenCount(text, file);
  const lineCounter = new LineCounter();
  const at = (offset: number): Place => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line: Math.max(line, 1), column: Math.max(col, 1) };
  };
  const options = { lineCounter, prettyErrors: false, stringKeys: true, uniqueKeys: false, merge: true };
  let document: Document;
  try {
    document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), options);
  } catch (error) {
    // The parser recurses, and reports only some of its overflows as faults.
    throw error instanceof RangeError ? tooDeep({ file, line: 1 }) : error;
  }
  const [fault] = document.errors;
  if (fault?.code === "RESOURCE_EXHAUSTION") throw tooDeep(at(fault.pos[0]));
  if (fault?.code === "MULTIPLE_DOCS")
    throw new InputError("A second YAML document starts here", "Keep one in each file", at(fault.pos[0]));
  if (fault)
    throw new InputError(`Cannot read it as YAML or JSON: ${fault.message}`, syntaxFix(text), at(fault.pos[0]));
  checkKeysDiffer(document, at);
  let data: unknown;
  try {
    data = document.toJS();
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    throw new InputError(`Cannot read it: ${cause}`, "Write the values out, without aliases", at(0));
  }
  if (data === null) throw new InputError("The file is empty", `Start it with "version: ${version}"`, at(0));
  const locate = (path: Path) => at(offsetOf(document, path));
  if (isRecord(data) && typeof data.version === "number" && data.version > version) {
    const reason = `Cannot read format version ${data.version}: this tritonsim reads up to version ${version}`;
    throw new InputError(reason, "Upgrade tritonsim", locate(["version"]));
  }
  validate(schema, data, locate);
  return data;
}

/** Writes data for people and for diffs: as JSON for a `.json` file, else as YAML with small tables on one line. */
export function writeDocument(data: unknown, file: string): string {
  if (/\.json$/i.test(file)) return `${JSON.stringify(data, undefined, 2)}\n`;
  const document = new Document(data, { aliasDuplicateObjects: false });
  const isNumber = (node: unknown) => isScalar(node) && typeof node.value === "number";
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isNumber);
    },
    Map(_, map) {
      map.flow = map.items.every(({ value }) => isNumber(value));
    },
  });
  return document.toString({ lineWidth: 120 });
}
