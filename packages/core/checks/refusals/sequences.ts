/** The sequence batcher: `ValidateModelConfig` and `SequenceBatchScheduler::Create`. */

import { type FieldPath, type SequenceBatching, tensorBytes } from "../../config/mod.ts";
import { quoted } from "../../format.ts";
import type { Model } from "../../repository/mod.ts";
import { type Finding, finder, shapesMatch, shapeText } from "../finding.ts";
import { requireFile } from "./layout.ts";

type Control = SequenceBatching["control_input"][number]["control"][number];

const invalid = finder("error", "batcher-invalid");
const VALUE_LISTS = ["int32_false_true", "fp32_false_true", "bool_false_true"] as const;
const ID_TYPES = ["TYPE_UINT64", "TYPE_INT64", "TYPE_UINT32", "TYPE_INT32", "TYPE_STRING"];

function* checkControl(control: Control, at: FieldPath): Generator<Finding> {
  const [list, ...others] = VALUE_LISTS.filter((name) => control[name].length > 0);
  if (control.kind === "CONTROL_SEQUENCE_CORRID") {
    if (list) yield invalid([...at, list], `${control.kind} takes no ${list}`, "Give it a data_type alone");
    if (!ID_TYPES.includes(control.data_type))
      yield invalid(
        [...at, "data_type"],
        `${control.kind} cannot be ${control.data_type}`,
        `Use one of: ${ID_TYPES.join(", ")}`,
      );
  } else if (!list || others.length > 0) {
    yield invalid(
      at,
      `${control.kind} needs exactly one of ${VALUE_LISTS.join(", ")}`,
      "Give one, as in int32_false_true: [ 0, 1 ]",
    );
  } else if (control[list].length !== 2) {
    yield invalid(
      [...at, list],
      `${list} needs 2 values and has ${control[list].length}`,
      "Give the value for false, then the one for true",
    );
  }
}

function* checkControls({ control_input: inputs }: SequenceBatching): Generator<Finding> {
  const [names, kinds] = [new Set<string>(), new Set<string>()];
  for (const [index, { name, control: controls }] of inputs.entries()) {
    const at = ["sequence_batching", "control_input", index];
    if (name === "") yield invalid(at, "A control_input has no name", 'Add name: "..."');
    else if (names.has(name))
      yield invalid([...at, "name"], `The control_input ${quoted(name)} is listed twice`, "Give each its own name");
    names.add(name);
    for (const [position, control] of controls.entries()) {
      const path = [...at, "control", position];
      if (kinds.has(control.kind))
        yield invalid(
          path,
          `There are two controls of kind ${control.kind}`,
          "Keep one; a control with no kind is a START",
        );
      kinds.add(control.kind);
      yield* checkControl(control, path);
    }
  }
}

function* checkStates(model: Model, { state: states }: SequenceBatching): Generator<Finding> {
  const initialised = new Set<string>();
  for (const [index, state] of states.entries()) {
    const [initial, second] = state.initial_state;
    if (!initial) continue;
    const at = ["sequence_batching", "state", index, "initial_state", 0];
    const subject = `The initial_state of ${quoted(state.input_name)}`;
    if (second || initialised.has(state.input_name)) yield invalid(at, `${subject} is given twice`, "Keep one");
    initialised.add(state.input_name);
    if (initial.name === "") yield invalid(at, `${subject} has no name`, 'Add name: "..."');
    if (initial.data_type !== state.data_type) {
      yield invalid(
        [...at, "data_type"],
        `${subject} is ${initial.data_type}, but the state is ${state.data_type}`,
        "Use the same type",
      );
    }
    if (initial.dims.includes(-1) || !shapesMatch(initial.dims, state.dims)) {
      yield invalid(
        [...at, "dims"],
        `${subject} has dims ${shapeText(initial.dims)}, and the state ${shapeText(state.dims)}`,
        "Give the state's dims, with a size in place of each -1",
      );
    }
    if (initial.data_file !== undefined)
      yield* requireFile(model, [...at, "data_file"], `initial_state/${initial.data_file}`, tensorBytes(initial));
    else if (initial.zero_data === undefined)
      yield invalid(at, `${subject} has no data`, "Add zero_data: true, or a data_file");
  }
}

/** Checks a model's sequence batcher. */
export function* checkSequences(model: Model): Generator<Finding> {
  const { sequence_batching: batcher, parameters } = model.config;
  if (!batcher) return;
  const share = Math.fround(batcher.direct?.minimum_slot_utilization ?? 0);
  if (share < 0 || share > 1) {
    const message = `minimum_slot_utilization is ${batcher.direct?.minimum_slot_utilization}`;
    yield invalid(["sequence_batching", "direct", "minimum_slot_utilization"], message, "Give a share from 0 to 1");
  }
  if (parameters.has("TRITON_BATCH_STRATEGY_PATH")) {
    yield invalid(
      ["parameters", "TRITON_BATCH_STRATEGY_PATH"],
      "Cannot use a custom batching strategy with sequence_batching",
      "Remove the parameter",
    );
  }
  yield* checkControls(batcher);
  yield* checkStates(model, batcher);
}
