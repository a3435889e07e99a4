/** A long task that signals may interrupt. */
import { constants } from "node:os";
import { InputError } from "@tritonsim/core";
import { EXIT, progress } from "../terminal/mod.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** What a long task is given. */
export interface Session {
  signal: AbortSignal;
  onProgress(text: string): void;
}

/** Why a task ended early. */
export interface Failure {
  error: InputError;
  exitCode: number;
}

/**
 * Runs a task that a signal stops in good order; a second signal ends the process at once. A failure is returned, so
 * that the caller can still report what was measured.
 */
export async function inSession(task: (session: Session) => Promise<unknown>): Promise<Failure | undefined> {
  const interrupt = new AbortController();
  const status = progress();
  let interrupted: Failure | undefined;
  const release = () => {
    for (const name of SIGNALS) process.off(name, onSignal);
  };
  const onSignal = (name: NodeJS.Signals) => {
    release();
    const error = new InputError(`Stopped by ${name}`, "The load levels that had finished are kept");
    interrupted = { error, exitCode: 128 + constants.signals[name] };
    interrupt.abort(error);
  };
  for (const name of SIGNALS) process.on(name, onSignal);
  try {
    await task({ signal: interrupt.signal, onProgress: status.update });
    return undefined;
  } catch (error) {
    if (error instanceof InputError && error !== interrupted?.error) return { error, exitCode: EXIT.badInput };
    if (interrupted) return interrupted;
    throw error;
  } finally {
    release();
    status.done();
  }
}
