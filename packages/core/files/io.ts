import {
  chmodSync,
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { InputError } from "../errors.ts";

const CAUSES: Record<string, [cause: string, fix: string]> = {
  ENOENT: ["no such file or folder", "Check the path"],
  ENOTDIR: ["part of the path is not a folder", "Check the path"],
  EISDIR: ["it is a folder", "Name a file"],
  EACCES: ["permission denied", "Change the permissions, or choose another place"],
  EPERM: ["permission denied", "Change the permissions, or choose another place"],
  EROFS: ["the file system is read-only", "Choose another place"],
  ENOSPC: ["the disk is full", "Free some space, or choose another place"],
  EDQUOT: ["the disk quota is used up", "Free some space, or choose another place"],
  EFBIG: ["the file would pass the size limit", "Raise the limit, or choose another place"],
  ELOOP: ["its links form a loop", "Repair the link"],
};

/** Runs a file operation, turning a system error into an {@link InputError} that names the path. */
export function withFileErrors<T>(action: "read" | "write", path: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    if (!(error instanceof Error && "code" in error && typeof error.code === "string")) throw error;
    const [cause, fix] = CAUSES[error.code] ?? [error.message, "Check the path"];
    throw new InputError(`Cannot ${action} it: ${cause}`, fix, { file: path });
  }
}

/** Reads a file, a pipe or standard input (`-`), and stops as soon as it proves larger than `maxBytes`. */
export function readBytes(path: string, maxBytes: number): Uint8Array {
  return withFileErrors("read", path, () => {
    const handle = path === "-" ? 0 : openSync(path, "r");
    try {
      const chunks: Uint8Array[] = [];
      for (let total = 0; ; ) {
        const chunk = Buffer.allocUnsafe(1 << 16);
        const length = readSync(handle, chunk);
        if (length === 0) return Buffer.concat(chunks);
        total += length;
        if (total > maxBytes) {
          const reason = `Cannot read it: it is larger than the limit of ${maxBytes / 2 ** 20} MiB`;
          throw new InputError(reason, "Check that it is the right file, or pass a smaller part", { file: path });
        }
        chunks.push(chunk.subarray(0, length));
      }
    } finally {
      if (handle !== 0) closeSync(handle);
    }
  });
}

/** Replaces a file in one step, so that it holds either all of its old content or all of the new. */
export function writeAtomically(path: string, content: string | Uint8Array): void {
  withFileErrors("write", path, () => {
    const old = existsSync(path) ? statSync(path) : undefined;
    // A device or a pipe cannot be replaced, only written to.
    if (old && !old.isFile()) return writeFileSync(path, content);
    const target = old ? realpathSync(path) : path;
    const temporary = join(dirname(target), `.${basename(target)}.${process.pid}.tmp`);
    const handle = openSync(temporary, "w");
    try {
      try {
        writeFileSync(handle, content);
        fsyncSync(handle);
      } finally {
        closeSync(handle);
      }
      if (old) chmodSync(temporary, old.mode);
      renameSync(temporary, target);
    } finally {
      rmSync(temporary, { force: true });
    }
  });
}
