/** What tests in every package share: scratch folders, the built command and the optional reference data. */
import { type SpawnSyncOptions, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished, test } from "vitest";
import { ROOT } from "../../scripts/project_files.ts";

export { onPath } from "../../scripts/programs.ts";
export { ROOT };
export const BIN = join(ROOT, "bin/tritonsim.js");
export const SHARED = resolve(ROOT, "../shared");

/** Options that spawn a process as a user whom permissions bind. */
export const NOT_ROOT = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

/** A test that runs when `available` is true, and otherwise skips with the reason. */
export function testIf(available: boolean, reason: string) {
  return (name: string, body: () => unknown, timeoutMs?: number) =>
    test(name, ({ skip }) => (available ? body() : skip(reason)), timeoutMs);
}

/** A test that needs the recordings and real configs kept beside the checkout. */
export const sharedTest = testIf(existsSync(SHARED), "the reference data in ../shared is absent");

/** A folder holding {path: content}, removed when the test ends. A path that ends in a slash is an empty folder. */
export function scratch(files: Record<string, string | Uint8Array> = {}): string {
  const root = mkdtempSync(join(tmpdir(), "tritonsim-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(path.endsWith("/") ? join(root, path) : dirname(join(root, path)), { recursive: true });
    if (!path.endsWith("/")) writeFileSync(join(root, path), content);
  }
  return root;
}

/** Runs the built command to its end. */
export function tritonsim(args: string[], options: SpawnSyncOptions = {}) {
  const { status, signal, stdout, stderr } = spawnSync(process.execPath, [BIN, ...args], {
    cwd: ROOT,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    ...options,
  });
  return { status, signal: signal ?? undefined, stdout, stderr };
}
