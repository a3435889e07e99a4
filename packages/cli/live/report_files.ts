/** The files that `verify` writes its reports to. */
import * as fs from "node:fs";
import { dirname } from "node:path";
import { InputError } from "@tritonsim/core";
import { withFileErrors } from "@tritonsim/core/files";

/** Makes sure, before any load is sent, that a report can be written, and makes its folder. */
export function prepareReport(path: string): void {
  withFileErrors("write", path, () => {
    const old = fs.statSync(path, { throwIfNoEntry: false });
    if (old?.isDirectory()) throw new InputError("Cannot write it: it is a folder", "Name a file", { file: path });
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.accessSync(old ? path : dirname(path), fs.constants.W_OK);
  });
}

/** Adds all of a text to a file, or none of it. The file is not replaced, since other commands append to it too. */
export function appendWhole(path: string, text: string): void {
  withFileErrors("write", path, () => {
    const old = fs.statSync(path, { throwIfNoEntry: false });
    try {
      fs.appendFileSync(path, text);
    } catch (error) {
      if (!old) fs.rmSync(path, { force: true });
      else if (old.isFile()) fs.truncateSync(path, old.size);
      throw error;
    }
  });
}
