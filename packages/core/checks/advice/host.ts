/** What all the models together ask of the host and the server. */

import { highest } from "../../collections.ts";
import { tensorBytes } from "../../config/mod.ts";
import { formatNumber, formatPercent } from "../../format.ts";
import { curveFunction, DEFAULT_HEADROOM } from "../../profile/mod.ts";
import type { Model } from "../../repository/mod.ts";
import { placeGroups } from "../../repository/mod.ts";
import { type Finding, finder } from "../finding.ts";
import type { Advice, Deployment } from "./deployment.ts";

/** The parameter that limits an instance's threads, for the backends that otherwise start one for each core. */
const THREAD_PARAMETERS = new Map([
  ["onnxruntime", "intra_op_thread_count"],
  ["pytorch", "INTRA_OP_THREAD_COUNT"],
  ["openvino", "INFERENCE_NUM_THREADS"],
]);
/** The shared memory that a Python instance starts with. */
const PYTHON_REGION_BYTES = 2 ** 20;

/** Adds up a demand over the models, and finds the one that asks for most. */
function demand(models: Model[], of: (model: Model) => number): { total: number; most: Model | undefined } {
  return { total: models.reduce((sum, model) => sum + of(model), 0), most: highest(models, of) };
}

/** Rule `cpu-oversubscribed`. */
export function* oversubscribed(deployment: Deployment): Generator<Advice> {
  const cores = deployment.options.hostCores ?? deployment.options.profile?.host?.cores;
  const report = finder("warning", "cpu-oversubscribed");
  const onCpu = (model: Model) =>
    deployment.groupsOf(model).reduce((sum, { kind, total, group }) => {
      const inHostCode = model.backend === "python" && group.kind === "KIND_AUTO";
      return kind === "KIND_CPU" || inHostCode ? sum + total : sum;
    }, 0);
  /** Undefined means one for each core. */
  const threads = (model: Model) => {
    const parameter = THREAD_PARAMETERS.get(model.backend);
    const given = parameter
      ? Number(model.config.parameters.get(parameter)?.string_value)
      : (deployment.costOf(model)?.cores ?? 1);
    return parameter && !(given > 0) ? undefined : given;
  };
  const fix = (model: Model) => {
    const parameter = THREAD_PARAMETERS.get(model.backend);
    return `${parameter ? `Set the parameter ${parameter}, or use` : "Use"} fewer instances, within the container's CPU limit`;
  };
  if (cores === undefined) {
    for (const model of deployment.models) {
      if (onCpu(model) < 2 || threads(model) !== undefined) continue;
      yield [
        model,
        report(["instance_group"], `Each of ${onCpu(model)} CPU instances starts a thread for every core`, fix(model)),
      ];
    }
    return;
  }
  const { total, most } = demand(deployment.models, (model) => onCpu(model) * (threads(model) ?? cores));
  if (!most || total <= cores) return;
  yield [
    most,
    report(
      ["instance_group"],
      `CPU instances can run ${Math.ceil(total)} threads on ${cores} cores, and this model has the most`,
      fix(most),
    ),
  ];
}

/** Rule `memory-budget`, for the fullest GPU. Passive instances and every loaded version take memory too. */
export function* gpuMemory(deployment: Deployment): Generator<Advice> {
  const {
    gpuMemoryMb: profiled,
    baseMemoryMb = 0,
    memoryHeadroom = DEFAULT_HEADROOM,
  } = deployment.options.profile?.host ?? {};
  const capacityMb = deployment.options.gpuMemoryMb ?? profiled;
  if (capacityMb === undefined) return;
  const measured = deployment.models.filter((model) => deployment.costOf(model)?.instanceMemoryMb !== undefined);
  const demands = Array.from({ length: deployment.gpuCount }, (_, gpu) => ({
    gpu,
    ...demand(measured, (model) => {
      const eachMb = curveFunction(deployment.costOf(model)?.instanceMemoryMb ?? 0)(
        Math.max(1, model.config.max_batch_size),
      );
      const here = placeGroups(model, deployment.gpuCount).filter(
        ({ kind, gpus }) => kind === "KIND_GPU" && gpus.includes(gpu),
      );
      return eachMb * Math.max(1, model.versions.length) * here.reduce((sum, { count }) => sum + count, 0);
    }),
  }));
  const fullest = highest(demands, ({ total }) => total);
  const usedMb = baseMemoryMb + (fullest?.total ?? 0);
  if (!fullest?.most || usedMb <= capacityMb * (1 - memoryHeadroom)) return;
  const outcome = usedMb > capacityMb ? "" : `, which leaves less than ${formatPercent(memoryHeadroom)} free`;
  const message = `The models need ${formatNumber(usedMb)} MB on GPU ${fullest.gpu} of its ${capacityMb} MB${outcome}, and this one needs the most`;
  yield [
    fullest.most,
    finder("warning", "memory-budget")(["instance_group"], message, "Use fewer instances, or a smaller max_batch_size"),
  ];
}

/** Rule `memory-budget`, for the shared memory that holds each Python instance's batch. */
export function* sharedMemory(deployment: Deployment): Generator<Advice> {
  const { sharedMemoryMb } = deployment.options;
  const { total, most } = demand(
    deployment.models.filter(({ backend }) => backend === "python"),
    (model) => {
      const { input, output, max_batch_size: batch } = model.config;
      const itemBytes = [...input, ...output].reduce((sum, tensor) => sum + (tensorBytes(tensor) ?? 0), 0);
      return (deployment.instanceCount(model) * (PYTHON_REGION_BYTES + Math.max(1, batch) * itemBytes)) / 2 ** 20;
    },
  );
  if (sharedMemoryMb === undefined || !most || total <= sharedMemoryMb) return;
  const message = `With full batches the Python instances hold at least ${formatNumber(total)} MB of the ${sharedMemoryMb} MB of shared memory, and this model the most`;
  yield [
    most,
    finder("warning", "memory-budget")(
      ["instance_group"],
      message,
      "Raise the container's --shm-size, or use fewer instances",
    ),
  ];
}

/** Rule `needs-server-flag`. */
export function* serverFlags({ config }: Model, { options }: Deployment): Generator<Finding> {
  const limited = config.instance_group.findIndex(({ rate_limiter: limiter }) => limiter);
  const fix = "Start the server with that flag, and pass it to tritonsim too";
  if (limited >= 0 && !options.rateLimit) {
    const report = finder(options.rateLimit === false ? "warning" : "note", "needs-server-flag");
    yield report(
      ["instance_group", limited, "rate_limiter"],
      "rate_limiter does nothing without --rate-limit=execution_count",
      fix,
    );
  }
  if (config.response_cache?.enable && !options.responseCache) {
    yield finder("note", "needs-server-flag")(
      ["response_cache"],
      "response_cache does nothing without --cache-config",
      fix,
    );
  }
}
