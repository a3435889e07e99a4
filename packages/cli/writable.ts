import { accessSync, constants, statSync } from "node:fs";
import { dirname } from "node:path";
import { InputError } from "@tritonsim/core";
import { withFileErrors } from "@tritonsim/core/files";

/** Refuses an output that could not be written, before the work that would be lost over it. */
export function requireWritable(...files: (string | undefined)[]): void {
  for (const file of files) {
    if (file === undefined) continue;
    withFileErrors("write", file, () => {
      const old = statSync(file, { throwIfNoEntry: false });
      if (old?.isDirectory()) throw new InputError("Cannot write it: it is a folder", "Name a file", { file });
      accessSync(old ? file : dirname(file), constants.W_OK);
    });
  }
}
