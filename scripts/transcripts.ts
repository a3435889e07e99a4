/** Runs the `console` blocks of the manual: lines that start with `$ `, each followed by its output. */
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { ROOT } from "./project_files.ts";

/** In a block's output, a line that stands for any lines. */
const GAP = "...";

/**
 * `actual`, with a gap wherever `shown` has one. Lines are paired by their words, so that a page keeps its gaps when
 * only figures change. If the words have changed too, it is all of `actual`.
 */
export function abridge(actual: string[], shown: string[]): string[] {
  const words = (line = "") =>
    line
      .replace(/[\d.]+/g, "0")
      .replace(/\s+/g, " ")
      .trim();
  const align = (from: number, at: number, same: (a?: string, b?: string) => boolean): string[] | undefined => {
    if (at === shown.length) return from === actual.length ? [] : undefined;
    const line = shown[at] === GAP ? GAP : actual[from];
    if (line === undefined || !same(line, shown[at])) return undefined;
    const [first, last] = shown[at] === GAP ? [from, actual.length] : [from + 1, from + 1];
    for (let next = first; next <= last; next++) {
      const rest = align(next, at + 1, same);
      if (rest) return [line, ...rest];
    }
    return undefined;
  };
  return align(0, 0, (a, b) => a === b) ?? align(0, 0, (a, b) => words(a) === words(b)) ?? actual;
}

function run(command: string, folder: string): string[] {
  const { stdout } = spawnSync("sh", ["-c", `exec 2>&1\n${command}`], {
    cwd: folder,
    encoding: "utf8",
    env: { PATH: `${join(folder, ".bin")}${delimiter}${process.env.PATH}`, TRITONSIM_PROGRESS: "off" },
  });
  return stdout.trim() === "" ? [] : stdout.trimEnd().split("\n");
}

/** A page with the outputs that its commands give now. They run in order, in a copy of the examples. */
export function withFreshOutputs(page: string): string {
  const folder = mkdtempSync(join(tmpdir(), "tritonsim-page-"));
  try {
    for (const name of ["examples", "model_repository"])
      cpSync(join(ROOT, name), join(folder, name), { recursive: true });
    mkdirSync(join(folder, ".bin"));
    symlinkSync(join(ROOT, "bin/tritonsim.js"), join(folder, ".bin/tritonsim"));
    return page.replace(/(?<=^```console\n).*?(?=^```$)/gms, (block) =>
      block.replace(
        /^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*?)(?=\n*(?:^\$ |(?![\s\S])))/gm,
        (_, command: string, shown: string) => {
          const output = abridge(run(command, folder), shown.split("\n").slice(0, -1));
          return [`$ ${command}`, ...output, ""].join("\n");
        },
      ),
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
