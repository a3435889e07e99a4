/** Labels every number of a fitted profile as measured, fitted or assumed. */
import type { Costs, Host, ModelCost, Origin } from "@tritonsim/core";
import type { Fit } from "./fit.ts";
import type { ModelUnknowns } from "./model_costs.ts";
import type { Problem } from "./problem.ts";
import type { Handle } from "./unknowns.ts";

/** An unknown counts as fitted only if the runs narrowed it to this share of its prior's width. */
const NARROWED = 0.8;

/** The labels of those fields that a group has. */
function labelled<T extends object>(group: T, labels: Record<string, Origin>): T & { origin: Record<string, Origin> } {
  return {
    ...group,
    origin: Object.fromEntries(Object.entries(labels).filter(([field]) => Object.hasOwn(group, field))),
  };
}

/** Costs with their origins. `given` is the host before the fit. */
export function withOrigins(costs: Costs, problem: Problem, fit: Fit, given: Host): Costs {
  const isFitted = (handle: Handle | undefined) =>
    handle !== undefined &&
    fit.free.has(handle) &&
    (fit.sigmas[handle.index] ?? 0) < NARROWED * (problem.unknowns.list[handle.index]?.sigma ?? 0);
  const origin = (fitted: boolean): Origin => (fitted ? "fitted" : "assumed");
  const onGpu = problem.models.filter(({ estimate }) => estimate.onGpu);
  const modelCost = (cost: ModelCost, model: ModelUnknowns | undefined): ModelCost => {
    const counted = { calls: "measured", stepRows: "measured", cache: "measured" } as const;
    if (!model) return labelled(cost, counted);
    const copies = model.estimate.basis === "batches" ? "measured" : "fitted";
    const measuredOn = model.estimate.model.backend === "python" ? undefined : model.estimate.onGpu ? "gpu" : "cpu";
    return labelled(
      { ...cost, ...(measuredOn && { measuredOn }) },
      {
        input: copies,
        infer: problem.measured.has(model) ? "measured" : origin(model.times.some(isFitted)),
        output: copies,
        deviceShare: origin(isFitted(model.launch) || isFitted(model.occupancy)),
        cores: origin(isFitted(model.cores) || (!fit.free.has(model.cores) && model.cores.read(fit.values) !== 1)),
        instanceMemoryMb: origin(onGpu.length === 1),
        ...counted,
      },
    );
  };
  const models = Object.entries(costs.models ?? {}).map(
    ([name, cost]) =>
      [
        name,
        modelCost(
          cost,
          problem.models.find(({ estimate }) => estimate.name === name),
        ),
      ] as const,
  );
  const host = labelled(costs.host ?? {}, {
    gpus: "measured",
    cores: given.cores === undefined ? "fitted" : "measured",
    gpuMemoryMb: "measured",
    baseMemoryMb: "fitted",
    gpuSharing: "fitted",
    gpuSwitchCost: origin(isFitted(problem.gpuSwitchCost)),
    linkGbps: origin(isFitted(problem.overheads.link)),
    clientOnHost: "measured",
  });
  return {
    ...(Object.keys(host.origin).length > 0 && { host }),
    overheads: { ...costs.overheads, origin: problem.overheads.origins(isFitted) },
    models: Object.fromEntries(models),
    ...(Object.keys(costs.pipelines ?? {}).length > 0 && { pipelines: costs.pipelines }),
  };
}
