/** Where instances run, and what is copied between them. */

import { tensorBytes } from "../../config/mod.ts";
import { formatNumber, formatPercent, quoted } from "../../format.ts";
import { isAtLeast, type Model } from "../../repository/mod.ts";
import { type Finding, finder } from "../finding.ts";
import { stepNames, stepPath, stepsOf } from "../graph.ts";
import type { Advice, Deployment } from "./deployment.ts";

/** A tensor of at least this many bytes an item is worth a remark. */
const LARGE_BYTES = 1e6;
/** The share of a link's bandwidth above which queues on it grow. */
const BUSY_LINK = 0.7;

/** Rule `instances-per-gpu`. */
export function* instancesPerGpu(model: Model, deployment: Deployment): Generator<Finding> {
  for (const { kind, gpus, count, total, group, index } of deployment.groupsOf(model)) {
    if (kind !== "KIND_GPU" || gpus.length < 2 || group.gpus.length > 0) continue;
    const unaware = model.backend === "python" && group.kind === "KIND_AUTO";
    const message = `A count of ${count} is per GPU: on ${gpus.length} GPUs that makes ${total} ${model.backend === "python" ? "Python processes" : "instances"}`;
    yield finder(unaware ? "warning" : "note", "instances-per-gpu")(
      ["instance_group", index],
      message,
      unaware ? "Set kind: KIND_CPU, or KIND_GPU with gpus" : "List the gpus that it should use",
    );
  }
}

/** Rule `python-single-instance`. With costs for every stage it is raised to a warning or dropped. */
export function* singlePython(deployment: Deployment): Generator<Advice> {
  const verdicts = new Map<Model, boolean>();
  for (const entry of deployment.entries) {
    if (stepNames(entry).length === 0 && deployment.calleesOf(entry).length === 0) continue;
    const stages = deployment.stagesOf(entry);
    const slowest = deployment.slowest(stages);
    for (const model of stages.length > 1 ? stages : []) {
      const cleared = slowest && slowest !== model && deployment.calleesOf(model).length === 0;
      if (model.backend !== "python" || deployment.instanceCount(model) !== 1 || cleared) continue;
      verdicts.set(model, verdicts.get(model) || slowest === model);
    }
  }
  for (const [model, limits] of verdicts) {
    const message = `This Python stage has one instance, so it runs one execution at a time${limits ? ", and it is the slowest stage" : ""}`;
    const fix = `Raise instance_group's count${limits ? "" : " if timings show that it is the limit"}`;
    yield [model, finder(limits ? "warning" : "note", "python-single-instance")(["instance_group"], message, fix)];
  }
}

/** Whether a model takes its inputs where they lie on a GPU. The Python backend first brings them to the host. */
function readsOnGpu({ backend, config }: Model): boolean {
  return backend !== "python" || config.parameters.get("FORCE_CPU_ONLY_INPUT_TENSORS")?.string_value === "no";
}

/** Rules `python-host-copy` and `cross-gpu-ensemble`, on the tensors that leave a GPU step. */
export function* handOffs(ensemble: Model, deployment: Deployment): Generator<Finding> {
  const { models } = deployment.repository;
  const onGpu = new Map<string, { from: Model; gpus: Set<number>; bytes: number }>();
  for (const step of stepsOf(ensemble.config)) {
    const from = models.get(step.model_name);
    const gpus = from?.understood && readsOnGpu(from) ? deployment.gpusOf(from) : undefined;
    if (!from || !gpus?.size) continue;
    for (const [key, tensor] of step.output_map) {
      const output = from.config.output.find(({ name }) => name === key);
      onGpu.set(tensor, { from, gpus, bytes: (output && tensorBytes(output)) ?? 0 });
    }
  }
  let crossed = false;
  for (const [index, step] of stepsOf(ensemble.config).entries()) {
    const to = models.get(step.model_name);
    for (const [key, tensor] of step.input_map) {
      const source = onGpu.get(tensor);
      if (!source || !to?.understood) continue;
      const at = stepPath(index, "input_map", key);
      if (!readsOnGpu(to)) {
        const message = `The tensor ${quoted(tensor)}, ${formatNumber(source.bytes / 1e6)} MB an item, is copied from the GPU to the host for ${quoted(to.name)}`;
        const fix =
          'Shrink it on the GPU, or set that model\'s FORCE_CPU_ONLY_INPUT_TENSORS to "no" and handle GPU tensors in its code';
        if (source.bytes >= LARGE_BYTES) yield finder("note", "python-host-copy")(at, message, fix);
        continue;
      }
      const gpus = [...deployment.gpusOf(to)];
      const share = 1 - gpus.filter((gpu) => source.gpus.has(gpu)).length / gpus.length / source.gpus.size;
      if (crossed || !(share > 0)) continue;
      crossed = true;
      const message = `About ${formatPercent(share)} of the hand-offs from ${quoted(source.from.name)} to ${quoted(to.name)} cross between GPUs`;
      yield finder("note", "cross-gpu-ensemble")(
        at,
        message,
        "Run one server, or one pinned copy of the pipeline, for each GPU",
      );
    }
  }
}

function useSharedMemory({ source }: Model): string {
  return `use shared memory${isAtLeast(source, "26.04") ? ", with --allow-client-shm=true on the server" : ""}`;
}

/** Rule `heavy-payload`. */
export function* heavyPayload(deployment: Deployment): Generator<Advice> {
  const { rate, options } = deployment;
  const linkGbps = options.linkGbps ?? options.profile?.host?.linkGbps;
  for (const entry of deployment.entries) {
    if (rate && linkGbps) {
      for (const side of ["input", "output"] as const) {
        const bytes =
          deployment.costOf(entry)?.[`${side}Bytes`] ??
          entry.config[side].reduce((sum, tensor) => sum + (tensorBytes(tensor) ?? 0), 0);
        const share = (8 * bytes * rate) / (linkGbps * 1e9);
        const message = `${formatNumber(bytes / 1e6)} MB of ${side}s ${formatNumber(rate)} times a second take ${formatPercent(share)} of a ${linkGbps} Gbit/s link`;
        const fix =
          side === "input"
            ? `Send UINT8 or JPEG, or ${useSharedMemory(entry)}`
            : `Reduce the outputs on the server, as with NMS, or ${useSharedMemory(entry)}`;
        if (share > BUSY_LINK) yield [entry, finder("warning", "heavy-payload")([side], message, fix)];
      }
      continue;
    }
    const sizes = entry.config.input.map((input) =>
      input.data_type === "TYPE_FP32" && input.dims.length >= 3 ? (tensorBytes(input) ?? 0) : 0,
    );
    const index = sizes.findIndex((bytes) => bytes >= LARGE_BYTES);
    const [input, bytes] = [entry.config.input[index], sizes[index]];
    if (!input || !bytes) continue;
    const message = `Clients send ${quoted(input.name)} as FP32, ${formatNumber(bytes / 1e6)} MB an item: 1 Gbit/s carries ${formatNumber(1e9 / 8 / bytes)} a second`;
    yield [
      entry,
      finder("note", "heavy-payload")(
        ["input", index],
        message,
        `Send UINT8 or JPEG and convert on the server, or ${useSharedMemory(entry)}`,
      ),
    ];
  }
}
