/** An ensemble against the models of its steps: the dependency graph and `ValidateEnsembleConfig`. */

import type { EnsembleStep } from "../../config/mod.ts";
import { quoted } from "../../format.ts";
import type { Model, Repository } from "../../repository/mod.ts";
import { nearestName, suggestName } from "../../suggest.ts";
import { completesTensors, hasFiles } from "../completion.ts";
import { didYouMean, type Finding, finder } from "../finding.ts";
import { cycleThrough, reachable, stepNames, stepPath, stepsInOrder, stepsOf, wayText } from "../graph.ts";
import { checkEnsembleGraph } from "./ensemble_graph.ts";
import { checkEnsembleTensors } from "./ensemble_tensors.ts";

const missing = finder("error", "ensemble-missing-model");
const mayBeMissing = finder("warning", "ensemble-missing-model");
const wiring = finder("error", "ensemble-wiring");

function* checkVersion(step: EnsembleStep, index: number, model: Model): Generator<Finding> {
  const wanted = step.model_version;
  if (wanted === -1 || model.versions.includes(wanted)) return;
  const excluded = model.config.version_policy?.specific?.versions.includes(wanted) === false;
  const certain = hasFiles(model) || excluded;
  // Without version folders, any version may turn out to exist. But a folder named 0 is very rare.
  if (!certain && wanted > 0) return;
  const cause = wanted === 0 ? ", as a step without model_version does" : "";
  const loaded =
    hasFiles(model) && model.versions.length > 0 ? `, or one that loads: ${model.versions.join(", ")}` : "";
  const report = certain ? missing : mayBeMissing;
  yield report(
    stepPath(index, "model_version"),
    `The step asks for version ${wanted} of ${quoted(model.name)}${cause}, and that version ${certain ? "does not" : "is unlikely to"} load`,
    `Write model_version: -1 for the latest${loaded}`,
  );
}

function* checkMap(step: EnsembleStep, index: number, side: "input" | "output", model: Model): Generator<Finding> {
  const map = step[`${side}_map`];
  const names = model.config[side].map(({ name }) => name);
  const completes = completesTensors(model);
  if (names.length === 0 && completes === "yes") return;
  const unsure = completes === "maybe" && (names.length === 0 || model.python.completesConfig);
  const report = unsure ? finder("warning", "ensemble-wiring") : wiring;
  const unmapped = new Set(names.filter((name) => !map.has(name)));
  for (const [key, tensor] of map) {
    const at = stepPath(index, `${side}_map`, key);
    if (side === "output" && names.indexOf(key) !== names.lastIndexOf(key)) {
      yield wiring(
        at,
        `The model ${quoted(model.name)} has two outputs named ${quoted(key)}`,
        "Remove one of them from its config",
      );
    }
    if (names.includes(key)) continue;
    const meant = unmapped.has(tensor) ? tensor : nearestName(key, unmapped);
    const swapped = meant === tensor && nearestName(key, [tensor]) === undefined;
    const fix = unsure
      ? "Declare it there, unless that model's auto_complete_config adds it"
      : swapped
        ? `The key is the model's tensor and the value is the ensemble's: swap them, or make the key ${quoted(tensor)}`
        : suggestName(key, meant === undefined ? names : [meant]);
    unmapped.delete(meant ?? key);
    yield report(at, `The model ${quoted(model.name)} has no ${side} ${quoted(key)}`, fix);
  }
  for (const { name, optional } of side === "input" && map.size > 0 ? model.config.input : []) {
    if (optional || !unmapped.delete(name)) continue;
    yield wiring(
      stepPath(index),
      `Nothing feeds the input ${quoted(name)} of ${quoted(model.name)}`,
      "Add it to the step's input_map, or mark it optional: true",
    );
  }
}

function* checkNesting(ensemble: Model, { models }: Repository): Generator<Finding> {
  const inner = (name: string) => stepNames(models.get(name));
  const cycle = cycleThrough(ensemble.name, inner);
  if (cycle) {
    const at = stepPath(inner(ensemble.name).indexOf(cycle[1] ?? ""), "model_name");
    yield wiring(at, `The ensemble contains itself: ${wayText(cycle)}`, "Remove one of those steps");
  }
}

/** Each decoupled step starts a stream of responses. A step, and the set of outputs, can follow only one. */
function* checkStreams(ensemble: Model, repository: Repository): Generator<Finding> {
  const { config } = ensemble;
  const isDecoupled = (model: Model | undefined) =>
    model &&
    reachable(repository, model, stepNames).some(
      (inner) => inner.backend !== "ensemble" && inner.config.model_transaction_policy?.decoupled,
    );
  if (!isDecoupled(ensemble)) return;
  const streams = new Map(config.input.map(({ name }) => [name, -1]));
  const fix = "Pass the other tensors through the decoupled step, so that all belong to one stream";
  for (const { step, index } of stepsInOrder(config)) {
    const [stream = -1, ...others] = new Set(Array.from(step.input_map.values(), (tensor) => streams.get(tensor)));
    const fresh = [...step.output_map.values()].filter((tensor) => !streams.has(tensor));
    if (others.length > 0 && fresh.length > 0)
      yield wiring(
        stepPath(index),
        `The step ${quoted(step.model_name)} mixes a decoupled model's responses with tensors from elsewhere`,
        fix,
      );
    for (const tensor of fresh)
      streams.set(tensor, isDecoupled(repository.models.get(step.model_name)) ? index : stream);
  }
  if (new Set(config.output.flatMap(({ name }) => streams.get(name) ?? [])).size > 1) {
    yield wiring(["output"], "The outputs mix a decoupled model's responses with tensors from elsewhere", fix);
  }
  if (config.response_cache?.enable) {
    yield finder("error", "batcher-invalid")(
      ["response_cache"],
      "Cannot use response_cache on an ensemble with a decoupled step",
      "Remove response_cache",
    );
  }
}

/** Checks an ensemble's steps. A step whose model has a fault of its own is not blamed for it again. */
export function* checkEnsemble(ensemble: Model, repository: Repository): Generator<Finding> {
  const { config } = ensemble;
  if (!config.ensemble_scheduling) return;
  yield* checkEnsembleGraph(config);
  for (const [index, step] of stepsOf(config).entries()) {
    const name = step.model_name;
    const model = repository.models.get(name);
    if (!model && name !== "") {
      const empty = repository.sources.some((source) => source.name === name);
      const others = [...repository.models.keys()].filter((other) => other !== ensemble.name);
      const fix = empty
        ? "Add its files before the server starts"
        : didYouMean(name, others, "Add it, or also name the repository that holds it");
      yield (empty ? mayBeMissing : missing)(
        stepPath(index, "model_name"),
        `Cannot find the model ${quoted(name)}`,
        fix,
      );
    }
    if (!model?.understood) continue;
    yield* checkVersion(step, index, model);
    const most = model.config.max_batch_size;
    if (most > 0 && most < config.max_batch_size) {
      const message = `The ensemble takes batches of ${config.max_batch_size}, but its step ${quoted(name)} takes ${most}`;
      yield finder("error", "ensemble-batch-limit")(
        ["max_batch_size"],
        message,
        `Lower the ensemble's max_batch_size to ${most}, or raise the step's`,
      );
    }
    yield* checkMap(step, index, "input", model);
    yield* checkMap(step, index, "output", model);
  }
  yield* checkEnsembleTensors(ensemble, repository);
  yield* checkStreams(ensemble, repository);
  yield* checkNesting(ensemble, repository);
}
