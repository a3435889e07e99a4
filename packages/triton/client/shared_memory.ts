import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync, writeSync } from "node:fs";
import { InputError } from "@tritonsim/core";
import { withFileErrors } from "@tritonsim/core/files";
import type { RegionSlice } from "../protocol/mod.ts";
import type { TritonClient } from "./client.ts";
import { TritonError } from "./errors.ts";

/** Memory that a client and a server on one Linux host share. */
export interface SharedRegion {
  /** Names a stretch of it, for an output. By default, all from the offset on. */
  slice(offset?: number, byteSize?: number): RegionSlice;
  /** Copies bytes into it, and names where they lie, for an input. */
  write(bytes: Uint8Array, offset?: number): RegionSlice;
  read(slice: RegionSlice): Uint8Array;
  /** Has the server let go of it, and frees it. */
  close(): Promise<void>;
}

/** Makes a system shared memory region, and registers it with the server. */
export async function createRegion(client: TritonClient, size: number): Promise<SharedRegion> {
  const region = `tritonsim_${randomUUID()}`;
  const path = `/dev/shm/${region}`;
  const handle = withFileErrors("write", path, () => openSync(path, "wx+", 0o600));
  try {
    // Filled now, because a page that does not fit later would crash the server.
    withFileErrors("write", path, () => writeFileSync(handle, new Uint8Array(size)));
    await client.registerRegion(region, `/${region}`, size);
  } catch (error) {
    closeSync(handle);
    if (!(error instanceof TritonError) || error.code === "UNAVAILABLE") throw error;
    throw new InputError(
      error.reason,
      "Run the server on this host, as this user or root; a container needs --ipc=host",
    );
  } finally {
    // Once mapped it needs no name, and without one it cannot outlive both processes.
    unlinkSync(path);
  }
  const slice = (offset = 0, byteSize = size - offset): RegionSlice => {
    if (offset >= 0 && byteSize >= 0 && offset + byteSize <= size) return { region, offset, byteSize };
    throw new RangeError(`Cannot use ${byteSize} bytes from offset ${offset}: the region has ${size}`);
  };
  let closing: Promise<void> | undefined;
  return {
    slice,
    write(bytes, offset = 0) {
      const place = slice(offset, bytes.length);
      writeSync(handle, bytes, 0, bytes.length, offset);
      return place;
    },
    read({ offset, byteSize }) {
      const bytes = new Uint8Array(slice(offset, byteSize).byteSize);
      readSync(handle, bytes, 0, byteSize, offset);
      return bytes;
    },
    close() {
      closing ??= client.unregisterRegion(region, { timeoutMs: 5000 }).finally(() => closeSync(handle));
      return closing;
    },
  };
}
