import type { GpuSharing, Host, Origin } from "@tritonsim/core";
import type { ModelSpec } from "./spec.ts";

/** How the executions on one GPU share it, and how that is known. */
export interface GpuUse {
  gpu: number;
  /** The instances that compute on it. */
  instances: number;
  sharing: GpuSharing;
  /** `assumed` where it follows from the backends alone. */
  origin: Origin;
}

/**
 * Each instance of these has a CUDA stream of its own: TensorRT's and ONNX Runtime's always, LibTorch's since 22.08
 * (pytorch_backend's `SetCurrentCudaStream`). Each Python instance is a process. Of any other, work is taken to queue.
 */
const SHARING_BY_BACKEND = new Map<string, GpuSharing>([
  ["tensorrt", "interleaved"],
  ["onnxruntime", "interleaved"],
  ["pytorch", "interleaved"],
  ["dali", "interleaved"],
  ["python", "time-sliced"],
]);

/** How backends share a GPU. If they differ, their work comes from different streams. */
export function sharingOf(backends: readonly string[]): GpuSharing {
  const [first = "turns", ...others] = new Set(backends.map((backend) => SHARING_BY_BACKEND.get(backend) ?? "turns"));
  return others.length > 0 ? "interleaved" : first;
}

/** How each GPU of a host is shared. */
export function gpuUses(models: readonly ModelSpec[], host: Host, gpus: number): GpuUse[] {
  const backends = Array.from({ length: gpus }, (): string[] => []);
  for (const { instances, model, maxBatch } of models) {
    for (const { gpu, phases } of instances)
      if (phases.infer.meanDeviceMs(maxBatch) > 0) backends[gpu]?.push(model.backend);
  }
  const origin = host.gpuSharing === undefined ? "assumed" : (host.origin?.gpuSharing ?? "assumed");
  return backends.map((own, gpu) => ({
    gpu,
    instances: own.length,
    sharing: host.gpuSharing ?? sharingOf(own),
    origin,
  }));
}
