import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import { withFileErrors } from "@tritonsim/core/files";

/** Refuses an output whose folder is absent or closed, before the work that would be lost over it. */
export function requireWritable(...files: (string | undefined)[]): void {
  for (const file of files) {
    if (file === undefined || existsSync(file)) continue;
    withFileErrors("write", file, () => accessSync(dirname(file), constants.W_OK));
  }
}
