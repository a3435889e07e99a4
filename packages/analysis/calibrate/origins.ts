/** Labels every number of a fitted profile as measured, fitted or assumed. */
import type { Costs, ModelCost, Origin } from "@tritonsim/core";
import type { Fit } from "./fit.ts";
import type { Estimate } from "./timings.ts";
import type { Unknowns } from "./unknowns.ts";

/** An unknown counts as fitted only if the runs narrowed it to this share of its prior's width. */
const NARROWED = 0.8;

/** The labels of those fields that a group has. */
function labelled<T extends object>(group: T, labels: Record<string, Origin>): T & { origin: Record<string, Origin> } {
  return {
    ...group,
    origin: Object.fromEntries(Object.entries(labels).filter(([field]) => Object.hasOwn(group, field))),
  };
}

/** The labels of the fields that the parameters of a model, or of none, decide. */
function fittedLabels({ parameters, priors }: Unknowns, fit: Fit, model: Estimate | undefined): Record<string, Origin> {
  const isFree = (index: number) => fit.free.has(index);
  const isNarrowed = (index: number) =>
    isFree(index) && (fit.sigmas[index] ?? 0) < NARROWED * (priors[index]?.sigma ?? 0);
  const labels: Record<string, Origin> = {};
  for (const { fields, indices, origin } of parameters.filter((one) => one.model === model)) {
    const label = indices.some(isNarrowed) ? "fitted" : origin(fit, indices.some(isFree));
    for (const field of fields) labels[field] = label ?? labels[field] ?? "assumed";
  }
  return labels;
}

/** Costs with their origins. */
export function withOrigins(costs: Costs, unknowns: Unknowns, fit: Fit): Costs {
  const { data } = unknowns;
  const modelCost = (name: string, cost: ModelCost): ModelCost => {
    const counted = { calls: "measured", stepRows: "measured", cache: "measured" } as const;
    const model = data.models.find((one) => one.name === name);
    if (!model) return labelled(cost, counted);
    const copies = model.basis === "batches" ? "measured" : "fitted";
    const measuredOn = model.model.backend === "python" ? undefined : model.onGpu ? "gpu" : "cpu";
    return labelled(
      { ...cost, ...(measuredOn && { measuredOn }) },
      {
        input: copies,
        output: copies,
        ...fittedLabels(unknowns, fit, model),
        // A gauge cannot tell models apart.
        instanceMemoryMb: data.models.filter(({ onGpu }) => onGpu).length === 1 ? "fitted" : "assumed",
        ...counted,
      },
    );
  };
  const shared = fittedLabels(unknowns, fit, undefined);
  const host = labelled(costs.host ?? {}, {
    ...shared,
    gpus: "measured",
    cores: data.host.cores === undefined ? "fitted" : "measured",
    gpuMemoryMb: "measured",
    baseMemoryMb: "fitted",
    gpuSharing: data.host.gpuSharing === undefined ? "fitted" : "measured",
    clientOnHost: "measured",
  });
  return {
    ...(Object.keys(host.origin).length > 0 && { host }),
    overheads: labelled(costs.overheads ?? {}, { cores: "assumed", ...shared }),
    models: Object.fromEntries(Object.entries(costs.models ?? {}).map(([name, cost]) => [name, modelCost(name, cost)])),
    ...(Object.keys(costs.pipelines ?? {}).length > 0 && { pipelines: costs.pipelines }),
  };
}
