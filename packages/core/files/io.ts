import { closeSync, fstatSync, openSync, readSync } from "node:fs";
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
  ENAMETOOLONG: ["the name is too long", "Choose a shorter one"],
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
      // A file is read in one piece, so that it is not held twice. A pipe has no size.
      const length = Math.min(fstatSync(handle).size, maxBytes) + 1;
      const chunks: Uint8Array[] = [];
      for (let [chunk, total] = [Buffer.allocUnsafe(length), 0]; ; ) {
        if (chunk.length === 0) chunk = Buffer.allocUnsafe(2 ** 16);
        const count = readSync(handle, chunk);
        if (count === 0) return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
        total += count;
        if (total > maxBytes) {
          const reason = `Cannot read it: it is larger than the limit of ${maxBytes / 2 ** 20} MiB`;
          throw new InputError(reason, "Check that it is the right file, or pass a smaller part", { file: path });
        }
        chunks.push(chunk.subarray(0, count));
        chunk = chunk.subarray(count);
      }
    } finally {
      if (handle !== 0) closeSync(handle);
    }
  });
}
