/** What a terminal, a web page or an editor does to a tool's output, and how to find one's way in it. */
import { InputError } from "../errors.ts";

/** A file's name and content. */
export interface TextFile {
  path: string;
  text: string;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: escape sequences are what it looks for
const TERMINAL_CODE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][\w])/g;

/** Drops colour codes and byte-order marks, and makes line ends and spaces plain. Lines keep their numbers. */
export function cleanText(text: string): string {
  return text
    .replace(TERMINAL_CODE, "")
    .replace(/[\ufeff\u200b]/g, "")
    .replace(/\r{1,2}\n|\r/g, "\n")
    .replace(/[\u00a0\u2009\u202f]/g, " ");
}

/** An error at an offset into a file's text. */
export function errorAt({ path, text }: TextFile, offset: number, reason: string, fix: string): InputError {
  let line = 1;
  for (let at = text.indexOf("\n"); at !== -1 && at < offset; at = text.indexOf("\n", at + 1)) line++;
  return new InputError(reason, fix, { file: path, line });
}

/** Reads a number as programs print it. Anything else, a negative number included, gives undefined. */
export function plainNumber(text: string): number | undefined {
  const value = /^\+?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
  return Number.isFinite(value) ? value : undefined;
}

/** Splits a path into its folder, with the closing slash, and its last part. */
export function folderAndName(path: string): [folder: string, name: string] {
  const start = Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1;
  return [path.slice(0, start), path.slice(start)];
}
