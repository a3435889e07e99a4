import type { Limit } from "./prediction.ts";

/** Names a limit in a few words, as in `GPU 0` or `rt-detr instances`. */
export function describeLimit({ kind, model, gpus = [], resource }: Omit<Limit, "ceiling">): string {
  if (resource !== undefined) return `rate-limiter resource ${resource}`;
  if (kind === "gpu") return gpus.length > 1 ? `GPUs ${gpus.join(", ")}` : `GPU ${gpus[0] ?? 0}`;
  if (kind === "client") return model === undefined ? "the client" : `${model} client threads`;
  return { instances: `${model} instances`, cpu: "host cores", link: "the link" }[kind];
}
