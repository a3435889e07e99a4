import type { InstanceGroup } from "../config/mod.ts";
import { InputError } from "../errors.ts";
import { defaultCount } from "./defaults.ts";
import { placeOf } from "./locate.ts";
import type { Model } from "./model.ts";

/** The most instances of one model. */
export const MAX_INSTANCES = 10_000;

/** One instance of a model on a host. */
export interface Instance {
  kind: "KIND_GPU" | "KIND_CPU" | "KIND_MODEL";
  /** The device, for `KIND_GPU`. */
  gpu?: number;
  group: InstanceGroup;
}

/** A group on a host: `count` instances on each of `gpus` for `KIND_GPU`, otherwise `count` in all. */
export interface PlacedGroup {
  kind: Instance["kind"];
  gpus: number[];
  count: number;
  total: number;
  group: InstanceGroup;
  index: number;
}

/** Settles each group's kind and devices as Triton does on a host with that many GPUs, whether or not they exist. */
export function placeGroups({ config, written }: Model, gpuCount: number): PlacedGroup[] {
  return config.instance_group.map((group, index) => {
    const usable = gpuCount > 0 && group.gpus.every((gpu) => gpu >= 0 && gpu < gpuCount);
    const kind = group.kind === "KIND_AUTO" ? (usable ? "KIND_GPU" : "KIND_CPU") : group.kind;
    const gpus =
      kind === "KIND_GPU" && group.gpus.length === 0 ? Array.from({ length: gpuCount }, (_, gpu) => gpu) : group.gpus;
    const count = (written.instance_group[index]?.count ?? 0) > 0 ? group.count : defaultCount(kind, config.backend);
    return { kind, gpus, count, total: kind === "KIND_GPU" ? count * gpus.length : count, group, index };
  });
}

/** Why a host with that many GPUs cannot hold a group, if it cannot. */
export function missingGpu(
  { kind, gpus }: PlacedGroup,
  gpuCount: number,
): { message: string; fix: string } | undefined {
  const absent = gpus.find((gpu) => gpu < 0 || gpu >= gpuCount);
  if (absent === undefined && (kind !== "KIND_GPU" || gpus.length > 0)) return undefined;
  const message = `Cannot place instances on ${absent === undefined ? "a GPU" : `GPU ${absent}`}: the host has ${gpuCount === 0 ? "none" : `${gpuCount}, numbered from 0`}`;
  return { message, fix: "Change the instance group, or give the host's GPUs with `host.gpus`" };
}

/** The instances of a model that take work on a host with that many GPUs. An ensemble has none. */
export function placeInstances(model: Model, gpuCount: number): Instance[] {
  const instances: Instance[] = [];
  for (const placed of placeGroups(model, gpuCount)) {
    const { kind, gpus, count, total, group, index } = placed;
    const refuse = (reason: string, fix: string) =>
      new InputError(reason, fix, placeOf(model, ["instance_group", index]));
    const missing = missingGpu(placed, gpuCount);
    if (missing) throw refuse(missing.message, missing.fix);
    if (group.passive) continue;
    if (instances.length + total > MAX_INSTANCES) {
      throw refuse(`Cannot place more than the limit of ${MAX_INSTANCES} instances of one model`, "Lower the count");
    }
    for (let copy = 0; copy < count; copy++) {
      instances.push(...(kind === "KIND_GPU" ? gpus.map((gpu) => ({ kind, gpu, group })) : [{ kind, group }]));
    }
  }
  return instances;
}
