/** Peak memory for a million recorded arrivals, after each stage of the work, beside the same for ten. */
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "../scripts/project_files.ts";
import { report } from "./harness.ts";

const TARGET_MB = 300;

/** Makes a process save its peak memory, in KiB. */
const SAVE_PEAK =
  'data:text/javascript,import fs from "node:fs"; process.on("exit", () => fs.writeFileSync("peak", String(process.resourceUsage().maxRSS)))';

const READ = `import { readArrivals } from "${pathToFileURL(join(ROOT, "dist/files.js"))}"; readArrivals("arrivals.csv")`;
const SIMULATE = [
  join(ROOT, "bin/tritonsim.js"),
  "simulate",
  "models",
  "--cost",
  "net=4+1n",
  "--arrivals",
  "arrivals.csv",
];

const STAGES = {
  reading: ["--input-type=module", "--eval", READ],
  "reading and simulating": SIMULATE,
  "reading, simulating and printing JSON into a pipe": [...SIMULATE, "--json"],
};

/** Prints each stage's peak. */
export function benchArrivals(): void {
  const cwd = mkdtempSync(join(tmpdir(), "tritonsim-"));
  const peaksMb = (count: number) => {
    const rows = Array.from({ length: count }, (_, n) => `${(1.8e12 + 7.3 * n).toFixed(3)},${1 + (n % 3)}\n`);
    writeFileSync(join(cwd, "arrivals.csv"), `arrival_ms,batch_size\n${rows.join("")}`);
    return Object.values(STAGES).map((args) => {
      execFileSync(process.execPath, ["--import", SAVE_PEAK, ...args], { cwd, maxBuffer: 2 ** 29 });
      return (Number(readFileSync(join(cwd, "peak"), "utf8")) * 1024) / 1e6;
    });
  };
  try {
    mkdirSync(join(cwd, "models/net"), { recursive: true });
    writeFileSync(join(cwd, "models/net/config.pbtxt"), 'backend: "python" max_batch_size: 8 dynamic_batching {}');
    const [few, many] = [peaksMb(10), peaksMb(1_000_000)];
    for (const [index, stage] of Object.keys(STAGES).entries()) {
      const [base = 0, peak = 0] = [few[index], many[index]];
      const text = `A million arrivals, ${stage}: ${peak.toFixed(0)} MB, ${(peak / base).toFixed(1)} times that for ten`;
      report(text, `under ${TARGET_MB} MB`, peak < TARGET_MB);
    }
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
