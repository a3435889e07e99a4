/** An ensemble on its own: `ValidateEnsembleSchedulingConfig` and `BuildEnsembleGraph`. */

import type { EnsembleStep, FieldPath, ModelConfig } from "../../config/mod.ts";
import { quoted } from "../../format.ts";
import type { Model } from "../../repository/mod.ts";
import { didYouMean, type Finding, finder } from "../finding.ts";
import { cycleThrough, stepPath, stepsInOrder, stepsOf, wayText } from "../graph.ts";

const field = finder("error", "ensemble-invalid-field");
const wiring = finder("error", "ensemble-wiring");

/** Checks the fields that make a model an ensemble, and those that an ensemble may not have. */
export function* checkEnsembleFields({ config, written }: Model): Generator<Finding> {
  const { platform, backend, ensemble_scheduling: scheduling } = config;
  if (platform !== "ensemble") {
    if (scheduling)
      yield field(
        ["ensemble_scheduling"],
        "Only an ensemble may have ensemble_scheduling",
        'Write platform: "ensemble", and no backend',
      );
    return;
  }
  if (backend !== "") yield field(["backend"], "An ensemble cannot have a backend", "Remove it");
  if (!scheduling?.step.length)
    yield field(
      [scheduling ? "ensemble_scheduling" : "platform"],
      "The ensemble has no steps",
      "Add ensemble_scheduling { step [ ... ] }",
    );
  for (const name of ["instance_group", "optimization", "model_warmup"] as const) {
    if ([written[name] ?? []].flat().length > 0)
      yield field([name], `An ensemble cannot have ${name}`, "Move it to the models of its steps");
  }
  for (const [index, step] of stepsOf(config).entries()) {
    if (step.model_name === "") yield field(stepPath(index), "A step has no model_name", 'Add model_name: "..."');
    for (const map of ["input_map", "output_map"] as const) {
      if (step[map].size === 0)
        yield field(
          stepPath(index),
          `The step has no ${map}`,
          `Add ${map} { key: "the model's tensor" value: "the ensemble's" }`,
        );
    }
  }
}

/** Checks that each tensor of an ensemble is written once, can be reached from the inputs, and is used. */
export function* checkEnsembleGraph(config: ModelConfig): Generator<Finding> {
  const read = new Map<string, FieldPath>();
  const written = new Map<string, { at: FieldPath; step: EnsembleStep }>();
  if (stepsOf(config).length === 0) return;
  for (const [index, step] of stepsOf(config).entries()) {
    for (const [key, tensor] of step.input_map)
      if (!read.has(tensor)) read.set(tensor, stepPath(index, "input_map", key));
    for (const [key, tensor] of step.output_map) {
      const at = stepPath(index, "output_map", key);
      const first = written.get(tensor)?.step.model_name;
      if (first === undefined) written.set(tensor, { at, step });
      else
        yield wiring(
          at,
          `The tensor ${quoted(tensor)} is written twice: by ${quoted(first)} and by ${quoted(step.model_name)}`,
          "Give one of them another name",
        );
    }
  }
  const inputs = new Set(config.input.map(({ name }) => name));
  const outputs = new Set(config.output.map(({ name }) => name));
  const unused = [...new Set([...inputs, ...written.keys()])].filter(
    (name) => !read.has(name) && !(outputs.has(name) && written.has(name)),
  );
  const unwritten = [...new Set([...read.keys(), ...outputs])].filter(
    (name) => !written.has(name) && !inputs.has(name),
  );
  for (const name of unwritten) {
    const at = read.get(name) ?? ["output", config.output.findIndex((output) => output.name === name)];
    yield wiring(
      at,
      `No step writes the ${read.has(name) ? "tensor" : "output"} ${quoted(name)}`,
      didYouMean(
        name,
        unused,
        `Make it the value of an output_map${read.has(name) ? ", or an input of the ensemble" : ""}`,
      ),
    );
  }
  for (const name of unused) {
    const at = written.get(name)?.at ?? ["input", config.input.findIndex((input) => input.name === name)];
    const fix = inputs.has(name)
      ? "Make it the value of an input_map, or remove it"
      : "Remove it from the output_map, or make it an output of the ensemble";
    yield wiring(
      at,
      `No step reads the ${inputs.has(name) ? "input" : "tensor"} ${quoted(name)}`,
      didYouMean(name, unwritten, fix),
    );
  }
  // What cannot be reached either lies behind a fault reported above, or waits for itself.
  const runnable = new Set(stepsInOrder(config).map(({ step }) => step));
  const needs = (name: string) => (inputs.has(name) ? [] : (written.get(name)?.step.input_map.values() ?? []));
  for (const [name, { at, step }] of written) {
    const cycle = runnable.has(step) ? undefined : cycleThrough(name, needs);
    if (!cycle) continue;
    yield wiring(
      at,
      `The steps form a cycle through the tensors ${wayText(cycle.reverse())}`,
      "Break it: a step runs once, when all its inputs exist",
    );
    return;
  }
}
