import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "..");

function filesIn(folder: string): string[] {
  return readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (!entry.isDirectory()) return path;
    return ["node_modules", "testdata", "suites"].includes(entry.name) ? [] : filesIn(path);
  });
}

function texts(paths: string[]): Map<string, string> {
  return new Map(paths.sort().map((path) => [path, readFileSync(join(ROOT, path), "utf8")]));
}

/** The text of the product's TypeScript files, without tests, by path from the root. */
export function sourceFiles(): Map<string, string> {
  return texts(["lib", "packages"].flatMap(filesIn).filter((path) => /(?<!_test)\.ts$/.test(path)));
}

/** The text of the manual's pages, by path from the root. */
export function pages(): Map<string, string> {
  const inFolders = ["docs", "examples"].flatMap(filesIn).filter((path) => path.endsWith(".md"));
  const besideCode = ["model_repository/README.md", "packages/e2e/suites/README.md"];
  return texts(["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...inFolders, ...besideCode]);
}
