/** What the benchmarks share: the built library, the case study, and a timer that other processes disturb little. */
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export const ROOT = join(import.meta.dirname, "..");

function built(entry: string): string {
  return pathToFileURL(join(ROOT, "dist", entry)).href;
}

/** The bundles that users get, not the sources. */
export const library: typeof import("../lib/mod.ts") = await import(built("mod.js"));
export const files: typeof import("../lib/files.ts") = await import(built("files.js"));

export const CASE_STUDY = {
  repository: join(ROOT, "model_repository"),
  profile: join(ROOT, "examples/case_study.profile.yaml"),
  model: "ensemble_python",
};

/** Runs something, and gives its result with the CPU time of all this process's threads. */
export function timed<T>(run: () => T): { cpuMs: number; result: T } {
  const before = process.cpuUsage();
  const result = run();
  const { user, system } = process.cpuUsage(before);
  return { cpuMs: (user + system) / 1000, result };
}

/** Takes each measurement in turn, `rounds` times, and keeps the cheapest of each: the one that was disturbed least. */
export function bestInTurns<T>(rounds: number, measurements: (() => T)[], cost: (result: T) => number = Number): T[] {
  const best: T[] = [];
  for (let round = 0; round < rounds; round++) {
    for (const [index, measure] of measurements.entries()) {
      const [result, earlier] = [measure(), best[index]];
      if (earlier === undefined || cost(result) < cost(earlier)) best[index] = result;
    }
  }
  return best;
}

/** Prints a figure beside its target. A miss makes the benchmark exit with 1. */
export function report(text: string, target: string, isMet: boolean): void {
  console.log(`${text} (target: ${target}${isMet ? "" : ", MISSED"})`);
  if (!isMet) process.exitCode = 1;
}
