/**
 * `pnpm accuracy` scores the built command on recordings of a real Triton, and fails if a figure has fallen behind
 * `floors.json`. With `--update` it stores today's figures there.
 */
import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ROOT } from "../project_files.ts";
import stored from "./floors.json" with { type: "json" };
import { type Figures, parseScores, shortfalls } from "./floors.ts";

const SCORE = resolve(ROOT, "../shared/score");

/** By the arguments of `score`. */
const floors: Record<string, Figures> = stored;

function scoresOf(args: string) {
  const [suite = "", ...rest] = args.split(" ");
  const { stdout } = spawnSync(SCORE, [suite, ...rest], { cwd: ROOT, encoding: "utf8" });
  return parseScores(stdout, suite);
}

if (!existsSync(SCORE)) console.log("Skipped: the recordings in ../shared are absent");
else if (process.argv.includes("--update")) {
  const figuresOf = (args: string) => Object.fromEntries(scoresOf(args).map(({ name, percent }) => [name, percent]));
  const today = Object.fromEntries(Object.keys(floors).map((args) => [args, figuresOf(args)]));
  writeFileSync(join(import.meta.dirname, "floors.json"), `${JSON.stringify(today, null, 2)}\n`);
} else {
  for (const [args, figures] of Object.entries(floors)) {
    const behind = shortfalls(scoresOf(args), figures);
    console.log(`score ${args}: ${behind.length > 0 ? behind.join("; ") : "no figure has fallen behind"}`);
    if (behind.length > 0) process.exitCode = 1;
  }
}
