import type { Model } from "../repository/model.ts";
import type { Rule } from "./rules.ts";

/** What is known of the server, its host and its load. A rule that needs something which is not given stays silent. */
export interface CheckOptions {
  /** The host's GPUs. By default, those that a config names are taken to exist. */
  gpus?: number | undefined;
  hostCores?: number | undefined;
  /** Whether the server runs with `--rate-limit=execution_count`. */
  rateLimit?: boolean | undefined;
  /** The server's `--rate-limit-resource` flags. */
  rateLimitResources?: readonly { name: string; count: number; device?: number | undefined }[] | undefined;
  /** Rules whose warnings and notes are left out. */
  ignore?: readonly Rule[] | undefined;
}

/** The most GPUs that a host is taken to have. */
export const MAX_GPUS = 1024;

/** The host's GPUs, or if they are not given, as many as the model needs. */
export function gpuCountFor({ config }: Model, { gpus }: CheckOptions): number {
  const highest = config.instance_group.flatMap((group) => group.gpus).reduce((a, b) => Math.max(a, b), 0);
  return gpus ?? Math.min(highest + 1, MAX_GPUS);
}
