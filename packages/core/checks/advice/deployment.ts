import { lookUp } from "../../collections.ts";
import type { ModelCost } from "../../profile/mod.ts";
import { curveFunction, phaseDetail } from "../../profile/mod.ts";
import type { Model } from "../../repository/mod.ts";
import { findModel, type PlacedGroup, placeGroups, type Repository } from "../../repository/mod.ts";
import type { Finding } from "../finding.ts";
import { reachable, stepNames, stepsInOrder } from "../graph.ts";
import { type CheckOptions, gpuCountFor } from "../options.ts";

/** A finding, and the model in whose config it is reported. */
export type Advice = [Model, Finding];

/** A repository with what is known of its host and load: the facts that several rules ask for. */
export class Deployment {
  readonly repository: Repository;
  readonly options: CheckOptions;
  /** The models whose configs could be read. */
  readonly models: Model[];
  /** The models that clients call. */
  readonly entries: Model[];
  readonly gpuCount: number;
  /** Items per second, if a load is given. */
  readonly rate: number | undefined;

  constructor(repository: Repository, options: CheckOptions) {
    const { entry, profile, requestRate, cameras, fps } = options;
    this.repository = repository;
    this.options = options;
    this.models = [...repository.models.values()].filter((model) => model.understood);
    const used = new Set(this.models.flatMap((model) => [...stepNames(model), ...this.calleesOf(model)]));
    this.entries =
      entry === undefined ? this.models.filter(({ name }) => !used.has(name)) : [findModel(repository, entry)];
    this.gpuCount = gpuCountFor(this.models, { gpus: options.gpus ?? profile?.host?.gpus });
    this.rate = requestRate ?? (cameras && fps && cameras * fps);
  }

  costOf({ name }: Model): ModelCost | undefined {
    return lookUp(this.options.profile?.models, name);
  }

  /** The models that a model calls: those that the profile declares, or else those that its code suggests. */
  calleesOf(model: Model): string[] {
    return this.costOf(model)?.calls?.map((call) => call.model) ?? model.callees;
  }

  /** The groups whose instances take work. */
  groupsOf(model: Model): PlacedGroup[] {
    return placeGroups(model, this.gpuCount).filter(({ group }) => !group.passive);
  }

  instanceCount(model: Model): number {
    return this.groupsOf(model).reduce((sum, { total }) => sum + total, 0);
  }

  /** The GPUs that a model's instances are on. */
  gpusOf(model: Model): Set<number> {
    return new Set(this.groupsOf(model).flatMap(({ kind, gpus }) => (kind === "KIND_GPU" ? gpus : [])));
  }

  /** The models that do an entry's work, the first steps first. */
  stagesOf(entry: Model): Model[] {
    const next = (model: Model) => [
      ...stepsInOrder(model.config).map(({ step }) => step.model_name),
      ...this.calleesOf(model),
    ];
    return reachable(this.repository, entry, next).filter((model) => model.understood && model.backend !== "ensemble");
  }

  /** The milliseconds that an execution of n items takes, if the profile says. */
  executionMs(model: Model, n: number): number | undefined {
    const cost = this.costOf(model);
    const phases = [cost?.input, cost?.infer, cost?.output].map(phaseDetail);
    return cost?.infer === undefined
      ? undefined
      : phases.reduce((sum, { ms, steps }) => sum + curveFunction(ms, steps)(n), 0);
  }

  /** The stage whose instances finish the fewest items a second, counting their own work alone. It needs every cost. */
  slowest(stages: Model[]): Model | undefined {
    const times = stages.map((model) => {
      const { dynamic_batching: batcher, max_batch_size: most } = model.config;
      const n = batcher ? Math.max(1, most) : 1;
      return (this.executionMs(model, n) ?? Number.NaN) / n / this.instanceCount(model);
    });
    return stages[times.indexOf(Math.max(...times))];
  }
}
