/** What the runs leave open, as other costs that they allow. */
import {
  type Alternative,
  type Costs,
  clamp,
  curveFunction,
  type ModelCost,
  phaseDetail,
  sumOf,
} from "@tritonsim/core";
import { tableCurve } from "./curves.ts";
import type { Fit } from "./fit.ts";
import type { ModelUnknowns } from "./model_costs.ts";
import type { Problem } from "./problem.ts";
import { tidy } from "./tidy.ts";
import type { Handle, Values } from "./unknowns.ts";

/** One standard deviation of the cost of an item past the largest batch measured, as a factor on the last slope. */
const EXTRAPOLATION = 1.2;
/** An unknown that is known better than this is not worth a simulation in every prediction. */
const NEGLIGIBLE = 0.01;

/** One open question. */
export interface Question {
  reason: string;
  alternatives: Costs[];
  /** What was taken in its place, if the runs say nothing at all. */
  assumption?: string;
  /** The model that it is about, and the change to its config under which it matters. */
  model: ModelUnknowns;
  probe: "instances" | "batches" | "none";
}

/**
 * Values with the joint effect of some unknowns one standard deviation down, and up. `sign` turns one the other way.
 * Unknowns that can make up for each other move less than each could alone.
 */
function sides(
  problem: Problem,
  { values, sigmas, correlation }: Fit,
  moved: [handle: Handle | undefined, sign: number][],
): Values[] {
  const group = moved.flatMap(([handle, sign]) =>
    handle ? { index: handle.index, pull: sign * (sigmas[handle.index] ?? 0) } : [],
  );
  const follows = (index: number) => sumOf(group, (other) => correlation(index, other.index) * other.pull);
  const sigma = Math.sqrt(sumOf(group, ({ index, pull }) => pull * follows(index)));
  if (!(sigma / group.length >= NEGLIGIBLE)) return [];
  return [-1, 1].map((side) =>
    group.reduce<Values>((result, { index }) => {
      const { min = 0, max = 1 } = problem.unknowns.list[index] ?? {};
      return result.with(
        index,
        clamp((values[index] ?? 0) + (side * (sigmas[index] ?? 0) * follows(index)) / sigma, min, max),
      );
    }, values),
  );
}

function questionsOf(problem: Problem, fit: Fit, model: ModelUnknowns): Question[] {
  const {
    name,
    infer,
    onGpu,
    model: { config },
  } = model.estimate;
  const { values } = fit;
  const changed = (cost: ModelCost): Costs => ({ models: Object.fromEntries([[name, cost]]) });
  const varied = (field: "infer" | "deviceShare", ...moved: [Handle | undefined, number][]) =>
    sides(problem, fit, moved).map((other) => changed(Object.fromEntries([[field, model.cost(other)[field]]])));
  const [smallest = 1, largest = 1] = [infer[0]?.size, infer.at(-1)?.size];
  const questions: Omit<Question, "model">[] = [];

  if (!problem.measured.has(model)) {
    const half = Math.ceil(model.times.length / 2);
    for (const [times, size] of [
      [model.times.slice(0, half), smallest],
      [model.times.slice(half), largest],
    ] as const) {
      const alternatives = varied("infer", ...times.map((handle): [Handle, number] => [handle, 1]));
      questions.push({ reason: `the time of ${name} near batch ${size}`, alternatives, probe: "none" });
    }
  }
  if (config.max_batch_size > 0 && infer.length === 1) {
    const assumption = `"${name}" ran only batches of ${largest}: ${Math.round(100 * model.fixedShare.read(values))}% of that time is taken not to grow with the batch`;
    questions.push({
      reason: `the time of ${name} at batches other than ${largest}`,
      alternatives: varied("infer", [model.fixedShare, 1]),
      assumption,
      probe: "batches",
    });
  } else if (config.max_batch_size > 0) {
    const at = curveFunction(model.inferCurve(values));
    // Even a flat curve may start to rise, so the doubt is at least that share of a tenth of the mean cost of an item.
    const doubtMs = (EXTRAPOLATION - 1) * Math.max(at(2 * largest) - at(largest), 0.1 * at(largest));
    const { infer: phase } = model.cost(values);
    const alternatives = [-1, 1].map((side) => {
      const ms = tableCurve([...model.knots(values), { size: 2 * largest, ms: at(2 * largest) + side * doubtMs }]);
      return changed({ infer: { spread: phaseDetail(phase).spread, ms } });
    });
    questions.push({ reason: `the time of ${name} at batches above ${largest}`, alternatives, probe: "batches" });
  }
  if (onGpu) {
    const assumption = problem.showsGpuSharing
      ? undefined
      : `No run had two instances on a GPU, so how those of "${name}" overlap is assumed`;
    const alternatives = varied("deviceShare", [model.launch, -1], [model.occupancy, 1]);
    questions.push({
      reason: `how instances of ${name} overlap on a GPU`,
      alternatives,
      assumption,
      probe: "instances",
    });
  }
  const otherCores = fit.free.has(model.cores)
    ? sides(problem, fit, [[model.cores, 1]]).map(model.cores.read)
    : (fit.otherCores.get(model) ?? []);
  // A choice that the runs merely allow is about two standard deviations away.
  const towards = (cores: number) => (fit.free.has(model.cores) ? cores : (cores + model.cores.read(values)) / 2);
  const extremes = otherCores.length > 0 ? new Set([Math.min(...otherCores), Math.max(...otherCores)]) : [];
  questions.push({
    reason: `the cores that ${name} keeps busy`,
    alternatives: [...extremes].map((cores) => changed({ cores: tidy(towards(cores)) })),
    probe: "instances",
  });
  return questions.filter(({ alternatives }) => alternatives.length > 0).map((question) => ({ ...question, model }));
}

/** Every open question of a fit. */
export function openQuestions(problem: Problem, fit: Fit): Question[] {
  const model = problem.models.find(({ estimate }) => estimate.onGpu);
  const alternatives = sides(problem, fit, [[problem.gpuSwitchCost, 1]])
    .map(problem.gpuSwitchCost.read)
    .filter((cost) => cost !== problem.gpuSwitchCost.read(fit.values))
    .map((cost) => ({ host: { gpuSwitchCost: tidy(cost) } }));
  const ofHost: Question[] =
    model && alternatives.length > 0
      ? [{ reason: "the cost of switching on a GPU", alternatives, model, probe: "instances" }]
      : [];
  return [...problem.models.flatMap((one) => questionsOf(problem, fit, one)), ...ofHost];
}

/** Questions as a profile holds them. */
export function asAlternatives(questions: readonly Question[]): Alternative[] {
  return questions.flatMap(({ reason, alternatives }) => alternatives.map((costs) => ({ reason, ...costs })));
}
