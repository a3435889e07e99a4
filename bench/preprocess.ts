import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { type Image, preprocess, syntheticScene } from "@tritonsim/core/vision";
import { report } from "./harness.ts";

const ROUNDS = 5;
const REPEATS = 41;
const TARGET = 3;

function typeScriptMs(frame: Image): number {
  const times = Array.from({ length: REPEATS }, () => {
    const start = performance.now();
    preprocess([frame]);
    return performance.now() - start;
  });
  return times.sort((a, b) => a - b)[REPEATS >> 1] ?? Number.NaN;
}

function pythonMs({ width, height, data }: Image): number | undefined {
  const args = [join(import.meta.dirname, "preprocess.py"), ...[width, height, REPEATS].map(String)];
  const { status, stdout } = spawnSync(process.env.TRITONSIM_PYTHON ?? "python3", args, {
    input: data,
    encoding: "utf8",
  });
  return status === 0 ? Number(stdout) : undefined;
}

/** Times 1080p preprocessing in TypeScript and in the repository's `model.py`, in turns, and prints the ratio. */
export function benchPreprocess(): void {
  const frame = syntheticScene({ width: 1920, height: 1080 });
  let [ours, theirs] = [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY];
  // Each side keeps its best round, which is the one that other processes disturbed least.
  for (let round = 0; round < ROUNDS; round++) {
    const baseline = pythonMs(frame);
    if (baseline === undefined) {
      console.log("Preprocessing: skipped. Set TRITONSIM_PYTHON to a Python with NumPy and OpenCV (see .ci/python)");
      return;
    }
    theirs = Math.min(theirs, baseline);
    ours = Math.min(ours, typeScriptMs(frame));
  }
  report(
    `Preprocessing 1080p on one thread: ${ours.toFixed(2)} ms in TypeScript, ${theirs.toFixed(2)} ms with OpenCV and ` +
      `NumPy: ${(ours / theirs).toFixed(2)}x the time`,
    `at most ${TARGET}x`,
    ours <= TARGET * theirs,
  );
}
