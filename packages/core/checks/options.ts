import type { Profile } from "../profile/mod.ts";
import { MAX_GPUS } from "../profile/mod.ts";
import type { Model } from "../repository/mod.ts";
import type { Rule } from "./rules.ts";

/** What is known of the server, its host and its load. A rule that needs something which is not given stays silent. */
export interface CheckOptions {
  /** Costs, calls and memory footprints. Its host fills in the options below, for warnings and notes. */
  profile?: Profile | undefined;
  /** The host's GPUs. By default, those that a config names are taken to exist. */
  gpus?: number | undefined;
  hostCores?: number | undefined;
  gpuMemoryMb?: number | undefined;
  /** The size of `/dev/shm`, through which the Python backend passes tensors. */
  sharedMemoryMb?: number | undefined;
  linkGbps?: number | undefined;
  /** The largest batch that a model's engine was built for, by model. */
  engineMaxBatch?: ReadonlyMap<string, number> | undefined;
  /** Whether the server runs with `--rate-limit=execution_count`. Leave it out if that is not known. */
  rateLimit?: boolean | undefined;
  /** The server's `--rate-limit-resource` values, each `name:count` or `name:count:gpu`. */
  rateLimitResources?: readonly string[] | undefined;
  /** Whether the server runs with `--cache-config`. */
  responseCache?: boolean | undefined;
  /** The model that clients call. Default: every model that no other uses. */
  entry?: string | undefined;
  /** The latency that a request may take. */
  sloMs?: number | undefined;
  /** Items per second. Default: `cameras` times `fps`. */
  requestRate?: number | undefined;
  cameras?: number | undefined;
  fps?: number | undefined;
  /** Rules whose warnings and notes are left out. */
  ignore?: readonly Rule[] | undefined;
}

/** The host's GPUs, or if they are not given, as many as the models need. */
export function gpuCountFor(models: readonly Model[], { gpus }: CheckOptions): number {
  const named = models.flatMap(({ config }) => config.instance_group.flatMap((group) => group.gpus));
  return gpus ?? Math.min(named.reduce((a, b) => Math.max(a, b), 0) + 1, MAX_GPUS);
}
