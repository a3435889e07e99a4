import type { ModelConfig } from "../config/mod.ts";
import { subfolders } from "./layout.ts";

/** The backends that Triton's core recognises by platform or file, in the order in which it tries them. */
export const CORE_BACKENDS: readonly { backend: string; platform: string; file: string; form?: "file" | "folder" }[] = [
  { backend: "tensorflow", platform: "tensorflow_graphdef", file: "model.graphdef", form: "file" },
  { backend: "tensorflow", platform: "tensorflow_savedmodel", file: "model.savedmodel", form: "folder" },
  { backend: "tensorrt", platform: "tensorrt_plan", file: "model.plan", form: "file" },
  { backend: "onnxruntime", platform: "onnxruntime_onnx", file: "model.onnx" },
  { backend: "openvino", platform: "", file: "model.xml" },
  { backend: "pytorch", platform: "pytorch_libtorch", file: "model.pt", form: "file" },
  { backend: "pytorch", platform: "torch_aoti", file: "model.pt2", form: "file" },
  { backend: "python", platform: "", file: "model.py" },
];

type BackendFields = Pick<ModelConfig, "backend" | "platform" | "default_model_filename">;

/** Fills in the backend, the platform and the model's file name from each other, as `AutoCompleteBackendFields` does. */
export function completeBackend(config: ModelConfig, name: string, entries: readonly string[] = []): BackendFields {
  const { backend, platform, default_model_filename: filename } = config;
  const first = subfolders(entries)[0];
  const known = CORE_BACKENDS.find((candidate) => {
    const path = `${first}/${candidate.file}`;
    const isFolder = entries.some((entry) => entry.startsWith(`${path}/`));
    const present = (candidate.form !== "folder" && entries.includes(path)) || (candidate.form !== "file" && isFolder);
    const byFile = filename === candidate.file || (!platform && !filename && present);
    const byPlatform = platform !== "" && platform === candidate.platform;
    // TensorFlow has two platforms, so its name alone does not settle one.
    if (candidate.backend === "tensorflow")
      return byPlatform || (!platform && ["", "tensorflow"].includes(backend) && byFile);
    // Under PyTorch's name alone, Triton takes the model for TorchScript.
    const isOther = candidate.platform === "pytorch_libtorch" && platform === "torch_aoti";
    return !isOther && (backend ? backend === candidate.backend : byPlatform || byFile);
  });
  if (known) {
    const file = known.backend === "pytorch" && config.runtime === "model.py" ? "" : known.file;
    return {
      backend: backend || known.backend,
      platform: platform || known.platform,
      default_model_filename: filename || file,
    };
  }
  const suffix = backend || platform || filename ? undefined : /\.(.*)/s.exec(name)?.[1];
  return { backend: suffix ?? backend, platform, default_model_filename: suffix ? `model.${suffix}` : filename };
}
