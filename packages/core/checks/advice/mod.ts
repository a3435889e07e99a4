import type { Model, Repository } from "../../repository/mod.ts";
import type { Finding } from "../finding.ts";
import type { CheckOptions } from "../options.ts";
import { locateFindings, type Problem } from "../problem.ts";
import { readSuppressions } from "../suppressions.ts";
import { batchingOff, preferredSizes, sequenceSlots, variableShapes, warmupGap } from "./batching.ts";
import { callTensors } from "./call_tensors.ts";
import { callGraph, fanOut } from "./calls.ts";
import { Deployment } from "./deployment.ts";
import { gpuMemory, oversubscribed, serverFlags, sharedMemory } from "./host.ts";
import { placeholdersInStrings } from "./placeholders.ts";
import { handOffs, heavyPayload, instancesPerGpu, singlePython } from "./placement.ts";
import { profileName } from "./profile_names.ts";
import { delayBudget, policyStall, unboundedQueue } from "./queues.ts";
import { stepLimit } from "./releases.ts";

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
  callTensors,
  fanOut,
  stepLimit,
  profileName,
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

/** What a prediction passes over although it decides the outcome: calls that fail, limits, and misnamed costs. */
export function predictionCaveats(repository: Repository, options: CheckOptions = {}): Problem[] {
  const deployment = new Deployment(repository, options);
  return deployment.models.flatMap((model) => {
    const { rules } = readSuppressions(model);
    const findings = [...callTensors(model, deployment), ...stepLimit(model), ...profileName(model, deployment)];
    return locateFindings(
      model,
      findings.filter(({ rule }) => !rules.includes(rule)),
    );
  });
}
