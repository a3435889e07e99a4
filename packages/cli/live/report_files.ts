/** The files that `verify` writes its reports to. */
import * as fs from "node:fs";
import { dirname } from "node:path";
import { withFileErrors } from "@tritonsim/core/files";
import { requireWritable } from "../writable.ts";

/** Makes sure, before any load is sent, that a report can be written, and makes its folder. */
export function prepareReport(path: string): void {
  withFileErrors("write", path, () => fs.mkdirSync(dirname(path), { recursive: true }));
  requireWritable(path);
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
