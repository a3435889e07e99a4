/** Reaches the functions of oracle.py, in one Python process for each test file. */
import { spawn, spawnSync } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll } from "vitest";
import { testIf } from "../support/mod.ts";

const PYTHON = process.env.TRITONSIM_PYTHON ?? "python3";
const ARRAYS = { uint8: Uint8Array, int32: Int32Array, float32: Float32Array };

const has = (modules) => spawnSync(PYTHON, ["-c", `import ${modules}`]).status === 0;
const lacks = (modules) => `${PYTHON} cannot import ${modules}: set TRITONSIM_PYTHON, as .ci/python describes`;

/** A test that needs NumPy and OpenCV. An interpreter that was named must have them: that is a failure, not a skip. */
export const pythonTest = testIf("TRITONSIM_PYTHON" in process.env || has("cv2, numpy"), lacks("cv2 and numpy"));

/** A test that needs one more module. */
export const pythonTestWith = (module) => testIf(has(`cv2, numpy, ${module}`), lacks(`cv2, numpy and ${module}`));

function encodeTensor(_key, value) {
  if (!ArrayBuffer.isView(value?.data)) return value;
  const { shape, data } = value;
  const type = Object.keys(ARRAYS).find((name) => data instanceof ARRAYS[name]);
  return { shape, type, base64: Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString("base64") };
}

function decodeTensor(_key, value) {
  if (value?.base64 === undefined) return value;
  return {
    shape: value.shape,
    data: new ARRAYS[value.type](new Uint8Array(Buffer.from(value.base64, "base64")).buffer),
  };
}

let oracle: ReturnType<typeof start> | undefined;
afterAll(() => void oracle?.input.end());

function start() {
  const child = spawn(PYTHON, ["-B", join(import.meta.dirname, "oracle.py")], { stdio: ["pipe", "pipe", "inherit"] });
  const output = createInterface(child.stdout);
  // A Python that cannot start, or has died, shows as the end of its output.
  child.on("error", () => output.close());
  child.stdin.on("error", () => {});
  return { input: child.stdin, lines: output[Symbol.asyncIterator]() };
}

/** Calls a function of oracle.py. Tensors travel as NumPy arrays. */
export async function python(name, args) {
  oracle ??= start();
  oracle.input.write(`${JSON.stringify([name, args], encodeTensor)}\n`);
  const { done, value } = await oracle.lines.next();
  if (done) throw new Error(`${PYTHON} did not start, or stopped. It needs NumPy and OpenCV`);
  const { result, raised } = JSON.parse(value, decodeTensor);
  if (raised) throw new Error(raised);
  return result;
}

/** An image's bytes as [height, width, 3]. */
export const pixelsOf = ({ width, height, data }) => ({ shape: [height, width, 3], data });
