/** What a backend may add to a config as it loads, from files that a check does not open. */

import type { Model } from "../repository/mod.ts";
import { existingVersions } from "../repository/mod.ts";

const READ_TENSORS_FROM_FILE = ["tensorrt", "dali", "openvino", "tensorflow", "fil", "vllm"];

/** The backends that NVIDIA ships, or has shipped, in its images. */
export const KNOWN_BACKENDS = [
  ...READ_TENSORS_FROM_FILE,
  "onnxruntime",
  "python",
  "pytorch",
  "tensorrtllm",
  "identity",
  "repeat",
  "square",
];

/** Whether the model has a version folder. People check configs without weights, and then its files prove nothing. */
export function hasFiles({ source }: Model): boolean {
  return existingVersions(source.entries).length > 0;
}

/** Whether the backend fills in the tensors, or the parts of them, that the config leaves out. */
export function completesTensors(model: Model): "yes" | "maybe" | "no" {
  const { backend, config, python, source } = model;
  if (source.autoComplete === false || backend === "ensemble") return "no";
  if (READ_TENSORS_FROM_FILE.includes(backend)) return "yes";
  if (backend === "onnxruntime") return config.input.length === 0 || config.output.length === 0 ? "yes" : "no";
  if (python.completesConfig) return "maybe";
  if (backend === "python") return source.python?.length ? "no" : "maybe";
  return KNOWN_BACKENDS.includes(backend) || hasFiles(model) ? "no" : "maybe";
}
