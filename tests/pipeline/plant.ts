import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { scratch } from "../support/mod.ts";

/** A copy of a folder with edits, each of them [file, the right text, the wrong text]. */
export function plant(source, ...edits) {
  const folder = scratch();
  cpSync(source, folder, { recursive: true });
  for (const [file, right, wrong] of edits) {
    const parts = readFileSync(join(folder, file), "utf8").split(right);
    expect(parts, `${file} should hold "${right}" once`).toHaveLength(2);
    writeFileSync(join(folder, file), parts.join(wrong));
  }
  return folder;
}
