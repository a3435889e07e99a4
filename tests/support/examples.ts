import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pages, ROOT, sourceFiles } from "../../scripts/project_files.ts";

export const EXAMPLES = "examples/library";

/**
 * The programs in {@link EXAMPLES}, and the `ts` blocks of the manual and of doc comments that assert something, as
 * [where, code].
 */
export function codeExamples(): [string, string][] {
  const comments = [...sourceFiles()].map(([path, text]) => [path, text.replace(/^ +\* ?/gm, "")]);
  const blocks = [...pages(), ...comments].flatMap(([path, text]) =>
    [...text.matchAll(/^```ts\n(.*?)^```$/gms)]
      .filter(([, code]) => code.includes('"node:assert'))
      .map(({ 1: code, index }) => [`${path}:${text.slice(0, index).split("\n").length}`, code]),
  );
  const programs = readdirSync(join(ROOT, EXAMPLES))
    .filter((name) => /(?<!\.config)\.ts$/.test(name))
    .map((name) => [`${EXAMPLES}/${name}`, readFileSync(join(ROOT, EXAMPLES, name), "utf8")]);
  return [...blocks, ...programs];
}
