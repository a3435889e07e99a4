/** Inputs and outputs: `ValidateModelIOConfig` and `Model::Init`. */

import type { FieldPath, ModelConfig, ModelInput, ModelOutput } from "../../config/mod.ts";
import { quoted } from "../../format.ts";
import type { Model } from "../../repository/mod.ts";
import { suggestName } from "../../suggest.ts";
import { completesTensors } from "../completion.ts";
import { type Finding, finder, shapeText } from "../finding.ts";
import { requireFile } from "./layout.ts";

const invalid = finder("error", "tensor-or-device-invalid");
const doubtful = finder("warning", "tensor-or-device-invalid");

/** The number of elements in each stretch between variable dimensions. A reshape has to keep all of them. */
function stretches(dims: readonly number[]): string {
  const counts = [1];
  for (const dim of dims) counts.push(dim === -1 ? 1 : (counts.pop() ?? 1) * dim);
  return counts.join();
}

function* checkShape(
  { name, dims, reshape }: ModelInput | ModelOutput,
  at: FieldPath,
  batches: boolean,
): Generator<Finding> {
  const isIllegal = (dim: number) => dim < 1 && dim !== -1;
  const shapes = [
    { shape: dims, path: [...at, "dims"] },
    { shape: reshape?.shape ?? [], path: [...at, "reshape", "shape"] },
  ];
  const illegal = shapes.filter(({ shape }) => shape.some(isIllegal));
  for (const { shape, path } of illegal) {
    yield invalid(
      path,
      `The shape ${shapeText(shape)} of ${quoted(name)} has a dimension of ${shape.find(isIllegal)}`,
      "Use 1 or more, or -1 for a variable size",
    );
  }
  if (!reshape || illegal.length > 0 || dims.length === 0) return;
  if (reshape.shape.length === 0 && !batches) {
    yield invalid(
      [...at, "reshape"],
      `Cannot reshape ${quoted(name)} to a scalar while max_batch_size is 0`,
      "Remove the reshape, or let the model batch",
    );
  } else if (stretches(dims) !== stretches(reshape.shape)) {
    const message = `Cannot reshape ${quoted(name)} from ${shapeText(dims)} to ${shapeText(reshape.shape)}`;
    yield invalid([...at, "reshape"], message, "Keep the number of elements, and keep it on each side of every -1");
  }
}

function* checkTensor(model: Model, tensor: ModelInput | ModelOutput, at: FieldPath): Generator<Finding> {
  const { platform, max_batch_size: most } = model.config;
  const name = quoted(tensor.name);
  const completes = completesTensors(model);
  const incomplete = completes === "no" ? invalid : doubtful;
  if (tensor.name === "") yield invalid(at, `An ${at[0]} has no name`, 'Add name: "..."');
  if (completes !== "yes" && tensor.data_type === "TYPE_INVALID")
    yield incomplete(at, `The ${at[0]} ${name} has no data_type`, "Add one, as in data_type: TYPE_FP32");
  if (completes !== "yes" && tensor.dims.length === 0) {
    yield incomplete(
      [...at, "dims"],
      `The ${at[0]} ${name} has no dims`,
      "Add them; for one value per item, write dims: [ 1 ]",
    );
  }
  yield* checkShape(tensor, at, most !== 0 || completes === "yes");
  const needThree = [
    ...("format" in tensor && tensor.format !== "FORMAT_NONE" ? ["format"] : []),
    ...(tensor.is_non_linear_format_io ? ["is_non_linear_format_io"] : []),
  ];
  for (const field of tensor.dims.length === 3 || tensor.dims.length === 0 ? [] : needThree) {
    yield invalid(
      [...at, field],
      `With ${field} set, ${name} needs 3 dims and has ${tensor.dims.length}`,
      `Remove ${field}, or give 3 dims without the batch`,
    );
  }
  // With no backend known, the model's file may yet turn out to be a TensorRT engine.
  const mayBeTensorRT = platform === "tensorrt_plan" || model.backend === "";
  for (const field of ["is_shape_tensor", "is_non_linear_format_io"] as const) {
    if (tensor[field] && !mayBeTensorRT)
      yield invalid([...at, field], `Only TensorRT models may set ${field}`, "Remove it");
  }
}

function* checkBatchTensors(model: Model): Generator<Finding> {
  const { config } = model;
  const unknown = function* (side: "input" | "output", names: string[], at: FieldPath) {
    const known = config[side].map(({ name }) => name);
    if (known.length === 0 && completesTensors(model) !== "no") return;
    const name = names.find((item) => !known.includes(item));
    if (name !== undefined) yield invalid(at, `The model has no ${side} ${quoted(name)}`, suggestName(name, known));
  };
  for (const list of ["batch_input", "batch_output"] as const) {
    for (const [index, item] of config[list].entries()) {
      const sources = [list, index, "source_input"];
      if (item.source_input.length !== 1)
        yield invalid(
          sources,
          `A ${list} needs one source_input and has ${item.source_input.length}`,
          "Name exactly one input",
        );
      yield* unknown("input", item.source_input, sources);
      if (!("data_type" in item)) {
        const targets = [list, index, "target_name"];
        yield* unknown("output", item.target_name, targets);
        if (new Set(item.target_name).size < item.target_name.length)
          yield invalid(targets, "A batch_output names a target twice", "Name each once");
      } else if (item.data_type !== "TYPE_INT32" && item.data_type !== "TYPE_FP32") {
        yield invalid(
          [list, index, "data_type"],
          `A batch_input cannot be ${item.data_type}`,
          "Use TYPE_INT32 or TYPE_FP32",
        );
      }
    }
  }
}

function* checkLabels(model: Model, outputs: ModelConfig["output"]): Generator<Finding> {
  const labelled = new Set<string>();
  for (const [index, { name, label_filename: file }] of outputs.entries()) {
    if (file === "") continue;
    const at = ["output", index, "label_filename"];
    if (labelled.has(name)) yield invalid(at, `The output ${quoted(name)} has two label files`, "List the output once");
    labelled.add(name);
    if (file.startsWith("../") && !file.startsWith(`../${model.name}`)) {
      yield invalid(at, `The label file ${quoted(file)} lies outside the model's folder`, "Copy it into the folder");
    }
    yield* requireFile(model, at, file);
  }
}

/** Checks a model's inputs and outputs. */
export function* checkTensors(model: Model): Generator<Finding> {
  for (const side of ["input", "output"] as const) {
    const seen = new Set<string>();
    for (const [index, tensor] of model.config[side].entries()) {
      yield* checkTensor(model, tensor, [side, index]);
      if (tensor.name !== "" && seen.has(tensor.name))
        yield doubtful(
          [side, index],
          `The ${side} ${quoted(tensor.name)} is listed twice`,
          "Remove or rename one: Triton loads this, but requests can fail",
        );
      seen.add(tensor.name);
    }
  }
  yield* checkBatchTensors(model);
  yield* checkLabels(model, model.config.output);
}
