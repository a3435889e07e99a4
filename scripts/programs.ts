/** Finds the programs that some tests and benchmarks need. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Where a program is, if it is on the PATH. */
export function onPath(program: string): string | undefined {
  return process.env.PATH?.split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));
}

/** The Chromium that pages are opened in, if there is one. */
export function findChromium(): string | undefined {
  return process.env.TRITONSIM_CHROMIUM ?? onPath("chromium") ?? onPath("google-chrome");
}
