export { compile, gpusNeeded } from "./compile.ts";
export { PhaseTime } from "./costs.ts";
export type {
  ArrivalSpec,
  BatcherSpec,
  CallSpec,
  ClientStep,
  Deployment,
  EarlyRelease,
  EntrySpec,
  InstanceSpec,
  LimiterPool,
  ModelSpec,
  PolicySpec,
  SequenceSpec,
  StepSpec,
  ThreadsSpec,
} from "./deployment.ts";
export { soleEntry } from "./graph.ts";
export { effectiveCosts, requestKinds, usedModels } from "./resolve.ts";
