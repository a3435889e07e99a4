import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { withFileErrors } from "./io.ts";

type Content = string | Uint8Array;

/** Puts off a signal that would end the process until the code now running has returned to the event loop. */
function holdSignals(): void {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    if (process.listenerCount(signal) > 0) continue;
    const raiseAgain = () => process.listenerCount(signal) === 0 && process.kill(process.pid, signal);
    process.once(signal, raiseAgain);
    // The loop looks for signals between one turn's immediates and the next's.
    setImmediate(() => setImmediate(() => process.off(signal, raiseAgain)));
  }
}

/** Writes the file that is to take the place of `old`, with its permissions and, if root does it, its owner. */
function writeSuccessor(path: string, content: Content, old: fs.Stats | undefined): void {
  const handle = fs.openSync(path, "wx");
  try {
    if (old) fs.fchmodSync(handle, old.mode);
    if (old && process.getuid?.() === 0) fs.fchownSync(handle, old.uid, old.gid);
    fs.writeFileSync(handle, content);
    fs.fsyncSync(handle);
  } finally {
    fs.closeSync(handle);
  }
}

/** Replaces several files, by path. None changes until all of the new contents are safely on disk. */
export function writeAllAtomically(files: ReadonlyMap<string, Content>): void {
  const staged: { path: string; target: string; temporary: string }[] = [];
  try {
    for (const [path, content] of files) {
      withFileErrors("write", path, () => {
        const old = fs.statSync(path, { throwIfNoEntry: false });
        // A device or a pipe cannot be replaced, only written to.
        if (old && !old.isFile()) return fs.writeFileSync(path, content);
        // Renaming would get around a file's own write protection.
        if (old) fs.accessSync(path, fs.constants.W_OK);
        const target = old ? fs.realpathSync(path) : path;
        const temporary = join(dirname(target), `.tritonsim-${crypto.randomUUID()}.tmp`);
        holdSignals();
        staged.push({ path, target, temporary });
        writeSuccessor(temporary, content, old);
      });
    }
    for (const { path, target, temporary } of staged) {
      withFileErrors("write", path, () => fs.renameSync(temporary, target));
    }
  } finally {
    for (const { temporary } of staged) if (fs.existsSync(temporary)) fs.rmSync(temporary);
  }
}

/** Replaces a file in one step, so that it holds either all of its old content or all of the new. */
export function writeAtomically(path: string, content: Content): void {
  writeAllAtomically(new Map([[path, content]]));
}
