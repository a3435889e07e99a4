/** Warm-up, metrics and parameters: `GenerateWarmupData`, `ValidateModelMetrics` and the Python backend. */

import { type FieldPath, type ModelConfig, tensorBytes } from "../../config/mod.ts";
import { quoted } from "../../format.ts";
import type { Model } from "../../repository/mod.ts";
import { completesTensors, KNOWN_BACKENDS } from "../completion.ts";
import { type Finding, finder, shapesMatch, shapeText } from "../finding.ts";
import { requireFile } from "./layout.ts";

const invalid = finder("error", "field-invalid");
const doubtful = finder("warning", "field-invalid");

/** A warm-up sample becomes requests, which have to pass the same checks as a client's. */
function* checkSample(model: Model, sample: ModelConfig["model_warmup"][number], at: FieldPath): Generator<Finding> {
  const { input: inputs, max_batch_size: most } = model.config;
  // The backend may raise a max_batch_size of 0, and a backend of the user's own may take any batch.
  if (sample.batch_size > Math.max(1, most) && (most > 0 || completesTensors(model) === "no")) {
    const report = KNOWN_BACKENDS.includes(model.backend) ? invalid : doubtful;
    yield report(
      [...at, "batch_size"],
      `Cannot warm up with a batch of ${sample.batch_size}: max_batch_size is ${most}`,
      `Use ${Math.max(1, most)} or less`,
    );
  }
  const absent = inputs.find(({ name, optional }) => !optional && !sample.inputs.has(name));
  if (absent)
    yield invalid(
      at,
      `The warm-up sample lacks the input ${quoted(absent.name)}`,
      "Give every input that is not optional",
    );
  for (const [name, given] of sample.inputs) {
    const path = [...at, "inputs", name];
    const subject = `The warm-up input ${quoted(name)}`;
    const input = inputs.find((candidate) => candidate.name === name);
    if (given.dims.includes(-1))
      yield invalid([...path, "dims"], `${subject} has a variable dimension`, "Give a size in place of each -1");
    else if (input && input.dims.length > 0 && !shapesMatch(given.dims, input.dims)) {
      yield invalid(
        [...path, "dims"],
        `${subject} has dims ${shapeText(given.dims)}, and the model takes ${shapeText(input.dims)}`,
        "Give the input's dims, without the batch",
      );
    }
    if (input && input.data_type !== "TYPE_INVALID" && given.data_type !== input.data_type) {
      yield invalid(
        [...path, "data_type"],
        `${subject} is ${given.data_type}, and the model takes ${input.data_type}`,
        `Use ${input.data_type}`,
      );
    }
    if (given.input_data_file !== undefined)
      yield* requireFile(model, [...path, "input_data_file"], `warmup/${given.input_data_file}`, tensorBytes(given));
    else if ((given.zero_data ?? given.random_data) === undefined)
      yield invalid(path, `${subject} has no data`, "Add zero_data, random_data or input_data_file");
  }
}

/** Checks a model's warm-up samples, its metrics and the parameters that can fail a load. */
export function* checkFields(model: Model): Generator<Finding> {
  const { model_warmup: samples, model_metrics: metrics, parameters, model_repository_agents: agents } = model.config;
  for (const [index, sample] of samples.entries()) {
    if (sample.batch_size > 0 && model.backend !== "ensemble")
      yield* checkSample(model, sample, ["model_warmup", index]);
  }
  for (const [index, control] of (metrics?.metric_control ?? []).entries()) {
    const at = ["model_metrics", "metric_control", index];
    if (!control.metric_identifier?.family)
      yield invalid(at, "A metric_control names no metric", 'Add metric_identifier { family: "..." }');
    if (!control.histogram_options?.buckets.length)
      yield invalid(at, "A metric_control has no buckets", "Add histogram_options { buckets: [ ... ] }");
  }
  // Each tag becomes a Prometheus label with "_" in front, and an illegal label brings the whole server down.
  for (const tag of model.config.metric_tags.keys()) {
    if (!/^_|\W/.test(tag)) continue;
    yield invalid(
      ["metric_tags", tag],
      `The metric tag ${quoted(tag)} makes the server crash`,
      "Use letters, digits and underscores, and no underscore first",
    );
  }
  const placement = parameters.get("FORCE_CPU_ONLY_INPUT_TENSORS")?.string_value ?? "yes";
  if (model.backend === "python" && placement !== "yes" && placement !== "no" && !placement.includes("${")) {
    yield invalid(
      ["parameters", "FORCE_CPU_ONLY_INPUT_TENSORS"],
      `FORCE_CPU_ONLY_INPUT_TENSORS cannot be ${quoted(placement)}`,
      'Use "yes" or "no"',
    );
  }
  for (const [index, { name }] of (agents?.agents ?? []).entries()) {
    if (name === "checksum") continue;
    yield doubtful(
      ["model_repository_agents", "agents", index],
      `The repository agent ${quoted(name)} does not come with Triton`,
      "Make sure that it is installed on the server",
    );
  }
}
