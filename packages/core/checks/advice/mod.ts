import type { Model, Repository } from "../../repository/mod.ts";
import type { Finding } from "../finding.ts";
import type { CheckOptions } from "../options.ts";
import { batchingOff, preferredSizes, sequenceSlots, variableShapes, warmupGap } from "./batching.ts";
import { callGraph, fanOut } from "./calls.ts";
import { Deployment } from "./deployment.ts";
import { gpuMemory, oversubscribed, serverFlags, sharedMemory } from "./host.ts";
import { placeholdersInStrings } from "./placeholders.ts";
import { handOffs, heavyPayload, instancesPerGpu, singlePython } from "./placement.ts";
import { delayBudget, policyStall, unboundedQueue } from "./queues.ts";

const FOR_EACH_MODEL = [
  batchingOff,
  variableShapes,
  preferredSizes,
  warmupGap,
  sequenceSlots,
  policyStall,
  instancesPerGpu,
  handOffs,
  serverFlags,
  callGraph,
  fanOut,
];
const FOR_ALL_MODELS = [
  delayBudget,
  unboundedQueue,
  singlePython,
  heavyPayload,
  oversubscribed,
  gpuMemory,
  sharedMemory,
];

/** What loads but probably hurts, by model. */
export function findAdvice(repository: Repository, options: CheckOptions): Map<Model, Finding[]> {
  const deployment = new Deployment(repository, options);
  const advice = new Map<Model, Finding[]>();
  for (const model of repository.models.values()) {
    const rules = model.understood ? FOR_EACH_MODEL : [];
    advice.set(model, [...placeholdersInStrings(model), ...rules.flatMap((rule) => [...rule(model, deployment)])]);
  }
  for (const rule of FOR_ALL_MODELS) {
    for (const [model, finding] of rule(deployment)) advice.get(model)?.push(finding);
  }
  return advice;
}
