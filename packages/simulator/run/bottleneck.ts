/** Which limit holds a point back. */
import { sumOf } from "@tritonsim/core";
import type { ModelSpec } from "../server/mod.ts";
import type { Limit, Point } from "./prediction.ts";

/** A limit counts as reached from this share of its ceiling. */
const REACHED = 0.9;

/** What is this busy keeps its users waiting. */
export const FULL = 0.8;

type Observed = Pick<Point, "models" | "usage" | "throughput" | "overloaded">;

function behind({ calls, steps }: ModelSpec): ModelSpec[] {
  return [...calls.map(({ callee }) => callee), ...steps.map(({ model }) => model)].flatMap((spec) => [
    spec,
    ...behind(spec),
  ]);
}

/** What a BLS caller's instances wait for, if they mostly wait and something that serves its calls is full. */
function awaited(caller: ModelSpec, limits: Limit[], { models, usage }: Observed): Limit | undefined {
  const { callWaitMs = 0, computeMs = 0 } = models[caller.name] ?? {};
  if (2 * callWaitMs <= computeMs) return undefined;
  const callees = behind(caller);
  const busy = ({ kind, model = "", gpus = [], part, resource }: Limit): number => {
    if (part !== undefined || resource !== undefined) return 0;
    if (kind === "cpu") return usage.cpu ?? 0;
    if (kind === "instances") return callees.some(({ name }) => name === model) ? (models[model]?.utilization ?? 0) : 0;
    const isUsed = callees.some(({ instances }) => instances.some(({ gpu }) => gpus.includes(gpu)));
    return isUsed ? sumOf(gpus, (gpu) => usage.gpus[gpu] ?? 0) / gpus.length : 0;
  };
  // Instances look full while they wait for full hardware, so the hardware comes first.
  const full = limits.filter((limit) => busy(limit) >= FULL);
  return full.find(({ kind }) => kind !== "instances") ?? full[0];
}

/** Puts the limit whose relief would help most before the others. `limits` are by rising ceiling. */
export function withBottleneck(
  specs: readonly ModelSpec[],
  limits: Limit[],
  observed: Observed,
): Pick<Point, "bottleneck" | "limits"> {
  // With no cost anywhere, only the load itself limits throughput.
  const [lowest = { kind: "client", ceiling: Number.POSITIVE_INFINITY }] = limits;
  const reached = observed.overloaded || observed.throughput >= REACHED * lowest.ceiling;
  const caller = reached && lowest.kind === "instances" ? specs.find(({ name }) => name === lowest.model) : undefined;
  const cause = caller && awaited(caller, limits, observed);
  return {
    bottleneck: { ...(cause ?? lowest), reached },
    limits: cause ? [cause, ...limits.filter((limit) => limit !== cause)] : limits,
  };
}
