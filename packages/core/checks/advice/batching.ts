/** Whether batches form. */
import { quoted } from "../../format.ts";
import type { Model } from "../../repository/mod.ts";
import { completesTensors } from "../completion.ts";
import { type Finding, finder, shapeText } from "../finding.ts";
import { queuePolicies } from "../refusals/mod.ts";
import type { Deployment } from "./deployment.ts";

/** How much more an item has to cost just past a size for that to be a step in the cost. */
const STEP_RATIO = 1.05;

/** Rule `batching-off`. */
export function* batchingOff(model: Model): Generator<Finding> {
  const { backend, config } = model;
  const { max_batch_size: most, dynamic_batching: batcher, input, output } = config;
  if (config.sequence_batching || backend === "ensemble") return;
  const tensors = [...input, ...output];
  if (
    most === 0 &&
    input.length > 0 &&
    tensors.every(({ dims }) => dims[0] === -1) &&
    input.every(({ dims }) => dims.length > 1)
  ) {
    const fix = "If that is the batch, remove it from dims, set max_batch_size and add dynamic_batching { }";
    yield finder("note", "batching-off")(
      ["max_batch_size"],
      "Every tensor starts with -1, but with max_batch_size 0 Triton never merges requests",
      fix,
    );
  } else if (batcher && (most === 1 || (most === 0 && completesTensors(model) !== "yes"))) {
    // A batcher is also the only way to get priorities or a bounded queue.
    if (batcher.priority_levels > 0 || queuePolicies(batcher).length > 0) return;
    yield finder("warning", "batching-off")(
      ["dynamic_batching"],
      `dynamic_batching merges nothing while max_batch_size is ${most}`,
      "Raise max_batch_size, or remove the batcher",
    );
  } else if (!batcher && most > 1 && ["python", "pytorch", "onnxruntime"].includes(backend)) {
    const python = backend === "python";
    const fix = `Add dynamic_batching { }${python ? ", if execute() handles its requests together" : ""}`;
    yield finder(python ? "note" : "warning", "batching-off")(
      ["max_batch_size"],
      `max_batch_size is ${most}, but with no batcher each request runs alone`,
      fix,
    );
  }
}

/** Rule `variable-shape-batching`. */
export function* variableShapes({ config, backend }: Model): Generator<Finding> {
  if (!config.dynamic_batching || config.max_batch_size <= 1) return;
  const index = config.input.findIndex((input) => input.dims.includes(-1) && !input.allow_ragged_batch);
  const input = config.input[index];
  if (!input) return;
  const encoded = input.data_type === "TYPE_UINT8" && input.dims.length === 1;
  const fix =
    backend === "python" || backend === "dali"
      ? "Set allow_ragged_batch: true, if the model handles mixed shapes"
      : "Pad or resize to a few fixed shapes";
  const message = `The input ${quoted(input.name)} has dims ${shapeText(input.dims)}, and only requests of equal shape share a batch`;
  yield finder(encoded ? "warning" : "note", "variable-shape-batching")(
    ["input", index, "dims"],
    encoded ? `${message}: encoded images almost never do` : message,
    fix,
  );
}

/** Rule `preferred-size-unjustified`. */
export function* preferredSizes(model: Model, deployment: Deployment): Generator<Finding> {
  const perItemMs = (n: number) => (deployment.executionMs(model, n) ?? Number.NaN) / n;
  const sizes = model.written.dynamic_batching?.preferred_batch_size ?? [];
  const doubtful = sizes.filter(
    (size) => size > 0 && size < model.config.max_batch_size && !(perItemMs(size + 1) > STEP_RATIO * perItemMs(size)),
  );
  if (doubtful.length === 0) return;
  const message = `No measured step in the cost justifies the preferred sizes ${shapeText(doubtful)}, which cut batches short`;
  yield finder("note", "preferred-size-unjustified")(
    ["dynamic_batching", "preferred_batch_size"],
    message,
    "Remove them and compare",
  );
}

/** Rule `warmup-gap`. */
export function* warmupGap(model: Model, deployment: Deployment): Generator<Finding> {
  const { config } = model;
  if (model.backend !== "onnxruntime" || deployment.gpusOf(model).size === 0) return;
  const builds = config.optimization?.execution_accelerators?.gpu_execution_accelerator.some(
    ({ name }) => name === "tensorrt",
  );
  if (!builds && !config.input.some(({ dims }) => dims.includes(-1))) return;
  const most = Math.max(1, config.max_batch_size);
  const warmed = new Set(
    config.model_warmup.map((sample) => sample.batch_size).filter((size) => size >= 1 && size <= most),
  );
  // The TensorRT provider builds for the range of sizes that it has seen, so its two ends are enough.
  if (builds ? warmed.has(1) && warmed.has(most) : warmed.size === most) return;
  const covered = warmed.size === 0 ? "There is no warm-up" : `Warm-up covers ${warmed.size} of ${most} batch sizes`;
  yield builds
    ? finder("warning", "warmup-gap")(
        [warmed.size > 0 ? "model_warmup" : "optimization"],
        `${covered}, and the TensorRT accelerator can take seconds to build for a new size`,
        `Warm up batch ${most > 1 ? `1 and ${most}` : 1}, or build the engine ahead`,
      )
    : finder("note", "warmup-gap")(
        [warmed.size > 0 ? "model_warmup" : "input"],
        `${covered}, and ONNX Runtime on a GPU can stall on each new shape`,
        "Add model_warmup samples for the sizes and shapes in use",
      );
}

/** Rule `sequence-slots`. */
export function* sequenceSlots(model: Model, deployment: Deployment): Generator<Finding> {
  const { sequence_batching: batcher, max_batch_size: most } = model.config;
  const { cameras = 0, fps } = deployment.options;
  if (!batcher) return;
  const report = finder("warning", "sequence-slots");
  const candidates = batcher.oldest?.max_candidate_sequences ?? 0;
  const slots = deployment.instanceCount(model) * (candidates > 0 ? candidates : Math.max(1, most));
  if (cameras > slots) {
    const fix = `Add instances, or raise ${batcher.oldest ? "max_candidate_sequences" : "max_batch_size"}`;
    yield report(
      ["sequence_batching"],
      `${cameras} streams share ${slots} slots, so the rest wait until a whole sequence ends`,
      fix,
    );
  }
  const idleMs = batcher.max_sequence_idle_microseconds / 1000;
  if (fps && idleMs < 3000 / fps) {
    const message = `A sequence ends after ${idleMs} ms without a request, and frames come ${Math.round(1000 / fps)} ms apart`;
    yield report(
      ["sequence_batching", "max_sequence_idle_microseconds"],
      message,
      `Allow for lost frames: use ${Math.ceil(3e6 / fps)} or more`,
    );
  }
}
