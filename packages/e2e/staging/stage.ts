import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { InputError } from "@tritonsim/core";
import { withFileErrors, writeAtomically } from "@tritonsim/core/files";
import { encodeOnnx } from "./onnx.ts";
import { detectorStandIn, reidStandIn } from "./stand_ins.ts";

const SOURCE = resolve(import.meta.dirname, "../../../model_repository");
const NEED_DALI = ["detect_preprocessing_dali", "ensemble_dali"];

/** What the server can run. */
export interface StageOptions {
  /**
   * For a server with no GPU and only the Python backend: the networks run there, through the `onnxruntime` module on
   * one thread, and the models that need DALI are left out. Default false.
   */
  readonly pythonOnly?: boolean;
}

function moveToPythonBackend(model: string): void {
  const path = join(model, "config.pbtxt");
  const config = readFileSync(path, "utf8")
    .replace(/^#.*\n/gm, "")
    .replace('backend: "onnxruntime"', 'backend: "python"')
    .replace(/count: \d+/, "$& kind: KIND_CPU");
  writeAtomically(path, `# tritonsim-ignore python-single-instance: it stands in for one engine.\n${config}`);
  cpSync(join(import.meta.dirname, "onnx_model.py"), join(model, "1/model.py"));
}

/** Writes a copy of `model_repository` that Triton can serve, with stand-ins for the networks, into an empty folder. */
export function stagePipeline(folder: string, { pythonOnly = false }: StageOptions = {}): void {
  withFileErrors("write", folder, () => {
    if (existsSync(folder) && readdirSync(folder).length > 0) {
      throw new InputError("Cannot stage the pipeline: the folder is not empty", "Name a new folder", { file: folder });
    }
    const leftOut = ["__pycache__", ...(pythonOnly ? NEED_DALI : [])];
    cpSync(SOURCE, folder, { recursive: true, filter: (path) => !leftOut.includes(basename(path)) });
    for (const [name, graph] of Object.entries({ "rt-detr": detectorStandIn(), reid: reidStandIn() })) {
      writeAtomically(join(folder, name, "1/model.onnx"), encodeOnnx(graph));
      if (pythonOnly) moveToPythonBackend(join(folder, name));
    }
  });
}
