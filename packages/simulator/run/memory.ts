import { type Costs, curveFunction, DEFAULT_HEADROOM, lookUp, placeInstances, type Repository } from "@tritonsim/core";
import { gpusNeeded } from "../server/mod.ts";
import type { GpuMemory } from "./prediction.ts";

/** Each GPU's memory. Every model of the repository is loaded, whether or not it gets requests. */
export function gpuMemory(repository: Repository, { models, host = {} }: Costs, gpus: number): GpuMemory[] {
  const instances = [...repository.models.values()].flatMap((model) => {
    const curve = lookUp(models, model.name)?.instanceMemoryMb;
    if (curve === undefined || gpusNeeded(model) > gpus) return [];
    const mb = curveFunction(curve)(Math.max(1, model.config.max_batch_size));
    return placeInstances(model, gpus).map(({ gpu, kind }) => ({ gpu: kind === "KIND_MODEL" ? 0 : gpu, mb }));
  });
  if (instances.length === 0) return [];
  const { gpuMemoryMb, baseMemoryMb = 0, memoryHeadroom = DEFAULT_HEADROOM } = host;
  const limitMb = gpuMemoryMb === undefined ? undefined : gpuMemoryMb * (1 - memoryHeadroom);
  return Array.from({ length: gpus }, (_, gpu) => {
    const usedMb = instances.reduce((sum, instance) => sum + (instance.gpu === gpu ? instance.mb : 0), baseMemoryMb);
    return { gpu, usedMb, limitMb, fits: usedMb <= (limitMb ?? usedMb) };
  });
}
