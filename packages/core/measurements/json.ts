/** JSON inside saved output: found among other text, and checked against a schema with located errors. */
import type { ZodMiniType } from "zod/mini";
import { errorAt, type TextFile } from "../tables/mod.ts";
import { joinReadings, type Reading } from "./reading.ts";

/** A JSON value, and where it starts in its file. */
export interface Found {
  file: TextFile;
  offset: number;
  value: unknown;
}

/** The offset just past the bracket that closes the one at `start`, or -1. */
function endOfValue(text: string, start: number): number {
  let [depth, quoteMark] = [0, ""];
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (quoteMark) {
      if (character === "\\") at++;
      else if (character === quoteMark) quoteMark = "";
    } else if (character === '"' || character === "'") quoteMark = character;
    else if (character === "{" || character === "[") depth++;
    else if ((character === "}" || character === "]") && --depth === 0) return at + 1;
  }
  return -1;
}

/**
 * Parses each value that starts where `opening` matches. Text between them, such as curl's progress, is passed over.
 * A value that is cut short is an error, unless there is `onCut` to tell.
 */
export function* findJson(file: TextFile, opening: RegExp, onCut?: () => void): Generator<Found> {
  let end = 0;
  for (const { index: offset } of file.text.matchAll(opening)) {
    if (offset < end) continue;
    end = endOfValue(file.text, offset);
    if (end < 0 && onCut) return onCut();
    if (end < 0) throw errorAt(file, offset, "The JSON that starts here is cut short", "Save the whole of it again");
    const source = file.text.slice(offset, end);
    try {
      // Python's client returns a dict, which print() shows with single quotes.
      yield { file, offset, value: JSON.parse(/^\{\s*'/.test(source) ? source.replaceAll("'", '"') : source) };
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      const position = Number(/position (\d+)/.exec(error.message)?.[1] ?? 0);
      const cause = error.message.replace(/ in JSON at position.*|, (\.\.\.)?".*/s, "");
      throw errorAt(file, offset + position, `The JSON is not valid: ${cause}`, "Save it again, unchanged");
    }
  }
}

/** Reads every document of a file, since files get appended to. `read` returns undefined for one of another kind. */
export function readEach(
  file: TextFile,
  opening: RegExp,
  read: (found: Found) => Reading | undefined,
): Reading | undefined {
  return joinReadings(
    file.path,
    [...findJson(file, opening)].flatMap((found) => read(found) ?? []),
  );
}

/** Returns the value if it fits the schema, and otherwise names the first field that does not. */
export function checkJson<T>({ file, offset, value }: Found, schema: ZodMiniType<T>, what: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const field = issue?.path.map(String).join(".") || "the top level";
  const wanted =
    issue?.code === "invalid_type" ? `is missing or not of type ${issue.expected}` : "has an invalid value";
  throw errorAt(file, offset, `Cannot read ${what}: ${field} ${wanted}`, "Save it again, unchanged");
}
