import type { Limit, Point } from "./prediction.ts";

/** Names a limit in a few words, as in `GPU 0` or `rt-detr instances`. */
export function describeLimit({ kind, model, gpus = [], resource }: Omit<Limit, "ceiling">): string {
  if (resource !== undefined) return `rate-limiter resource ${resource}`;
  if (kind === "gpu") return gpus.length > 1 ? `GPUs ${gpus.join(", ")}` : `GPU ${gpus[0] ?? 0}`;
  if (kind === "client") return model === undefined ? "the client" : `${model} client threads`;
  return { instances: `${model} instances`, cpu: "host cores", link: "the link" }[kind];
}

/** Names a point's load, as in `concurrency 8`. */
export function describeLoad({
  concurrency,
  requestRate,
  cameras,
}: Pick<Point, "concurrency" | "requestRate" | "cameras">): string {
  if (cameras !== undefined) return `${cameras} camera${cameras === 1 ? "" : "s"}`;
  if (concurrency !== undefined) return `concurrency ${concurrency}`;
  return requestRate === undefined ? "the scripted arrivals" : `${requestRate} requests/s`;
}
