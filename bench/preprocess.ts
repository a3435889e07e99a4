import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { type Image, preprocess, syntheticScene } from "@tritonsim/core/vision";
import { inTurns, middle, report } from "./harness.ts";

const ROUNDS = 15;
const REPEATS = 41;
const TARGET = 3;

function typeScriptMs(frame: Image): number {
  const times = Array.from({ length: REPEATS }, () => {
    const start = performance.now();
    preprocess([frame]);
    return performance.now() - start;
  });
  return middle(times);
}

/** NaN without a Python that has NumPy and OpenCV. */
function pythonMs({ width, height, data }: Image): number {
  const args = [join(import.meta.dirname, "preprocess.py"), ...[width, height, REPEATS].map(String)];
  const { status, stdout } = spawnSync(process.env.TRITONSIM_PYTHON ?? "python3", args, {
    input: data,
    encoding: "utf8",
  });
  return status === 0 ? Number(stdout) : Number.NaN;
}

/** Times 1080p preprocessing in TypeScript and in the repository's `model.py`, in turns, and prints the ratio. */
export function benchPreprocess(): void {
  const frame = syntheticScene({ width: 1920, height: 1080 });
  if (Number.isNaN(pythonMs(frame))) {
    console.log("Preprocessing: skipped. Set TRITONSIM_PYTHON to a Python with NumPy and OpenCV (see .ci/python)");
    return;
  }
  const {
    first: theirs,
    second: ours,
    ratio,
  } = inTurns(
    ROUNDS,
    () => pythonMs(frame),
    () => typeScriptMs(frame),
  );
  report(
    `Preprocessing 1080p on one thread: ${ours.toFixed(2)} ms in TypeScript, ${theirs.toFixed(2)} ms with OpenCV and ` +
      `NumPy: ${ratio.toFixed(2)}x the time`,
    `at most ${TARGET}x`,
    ratio <= TARGET,
  );
}
