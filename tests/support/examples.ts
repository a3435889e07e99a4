import { pages, sourceFiles } from "../../scripts/project_files.ts";

/** The `ts` blocks of the manual and of doc comments that assert something, as [where, code]. */
export function codeExamples(): [string, string][] {
  const comments = [...sourceFiles()].map(([path, text]) => [path, text.replace(/^ +\* ?/gm, "")]);
  return [...pages(), ...comments].flatMap(([path, text]) =>
    [...text.matchAll(/^```ts\n(.*?)^```$/gms)]
      .filter(([, code]) => code.includes('"node:assert'))
      .map(({ 1: code, index }) => [`${path}:${text.slice(0, index).split("\n").length}`, code]),
  );
}
