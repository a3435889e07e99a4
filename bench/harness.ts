/** What the benchmarks share: the built library, the case study, and ways to time two things side by side. */
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { median } from "@tritonsim/core";
import { ROOT } from "../scripts/project_files.ts";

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

/** Node's arguments for one prediction of the case study by the built command. */
export const SIMULATE = [
  ...[join(ROOT, "bin/tritonsim.js"), "simulate", CASE_STUDY.repository],
  ...["-m", CASE_STUDY.model, "--profile", CASE_STUDY.profile, "--concurrency-range", "8"],
];

/** Makes a process print its peak memory, in KiB, as its last line. */
export const PRINT_PEAK = 'data:text/javascript,process.on("exit", () => console.log(process.resourceUsage().maxRSS))';

/** Runs something, and gives its result with the CPU time of all this process's threads. */
export function timed<T>(run: () => T): { cpuMs: number; result: T } {
  const before = process.cpuUsage();
  const result = run();
  const { user, system } = process.cpuUsage(before);
  return { cpuMs: (user + system) / 1000, result };
}

/** The middle one of some measurements. */
export function middle(values: number[]): number {
  return median(values) ?? Number.NaN;
}

/**
 * Takes two measurements in turns, and gives the median of each and of their ratio in a round. A shared host's speed
 * drifts by half within seconds, so only neighbours in time can be compared.
 */
export function inTurns(rounds: number, first: () => number, second: () => number) {
  const pairs = Array.from({ length: rounds }, () => [first(), second()] as const);
  return {
    first: middle(pairs.map(([a]) => a)),
    second: middle(pairs.map(([, b]) => b)),
    /** The second over the first. */
    ratio: middle(pairs.map(([a, b]) => b / a)),
  };
}

/** Prints a figure beside its target. A miss makes the benchmark exit with 1. */
export function report(text: string, target: string, isMet: boolean): void {
  console.log(`${text} (target: ${target}${isMet ? "" : ", MISSED"})`);
  if (!isMet) process.exitCode = 1;
}
