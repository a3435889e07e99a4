/** Triton's releases, which go by the year and month of their container, as in 26.02. */
import type { ModelConfig } from "../config/mod.ts";
import type { ModelSource } from "./source.ts";

/** The release in a text such as `26.02`, `r26.02` or `26.02-py3`, if it names one. */
export function parseRelease(text: string): string | undefined {
  return /^r?(2\d\.(?:0[1-9]|1[0-2]))(?:-[\w.-]+)?$/.exec(text)?.[1];
}

/** Whether the server is of that release or a later one. Undefined if its release is not known. */
export function isAtLeast({ tritonVersion }: ModelSource, release: string): boolean | undefined {
  return tritonVersion === undefined ? undefined : tritonVersion >= release;
}

/** How TensorRT spreads one `KIND_MODEL` instance over GPUs, if the config asks for that (`ParseMultiDeviceParameters`). */
export function multiDevice({ backend, parameters }: ModelConfig): { gpus: number[]; perRank: boolean } | undefined {
  const text = (name: string) => parameters.get(name)?.string_value ?? "";
  const isOn = (name: string) => /^(true|1)$/i.test(text(name));
  if (backend !== "tensorrt" || !isOn("enable_multi_device")) return undefined;
  const ids = text("multi_device_gpus").split(",");
  const gpus = ids.filter((id) => id.trim() !== "").map((id) => Number.parseInt(id, 10));
  return { gpus, perRank: isOn("multi_device_per_rank_engines") };
}
