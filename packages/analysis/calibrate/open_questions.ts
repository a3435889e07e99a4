/** What the runs leave open, as other costs that they allow. */
import { type Alternative, type Costs, clamp, sumOf } from "@tritonsim/core";
import type { Fit } from "./fit.ts";
import type { Probe } from "./parameter.ts";
import type { Estimate } from "./timings.ts";
import type { BoundParameter, Unknowns } from "./unknowns.ts";

/** An unknown that is known better than this is not worth a simulation in every prediction. */
const NEGLIGIBLE = 0.01;

/** One open question. */
export interface Question {
  reason: string;
  alternatives: Costs[];
  /** What was taken in its place, if the runs say nothing at all. */
  assumption: string | undefined;
  /** The model that it is about, and the change to its config under which it matters. */
  model: Estimate | undefined;
  probe: Probe;
}

/**
 * Values with the joint effect of some unknowns one standard deviation down, and up. `sign` turns one the other way.
 * Unknowns that can make up for each other move less than each could alone.
 */
function sides(
  { priors }: Unknowns,
  { values, sigmas, correlation }: Fit,
  moved: { index: number; sign: number }[],
): (readonly number[])[] {
  const group = moved.map(({ index, sign }) => ({ index, pull: sign * (sigmas[index] ?? 0) }));
  const follows = (index: number) => sumOf(group, (other) => correlation(index, other.index) * other.pull);
  const sigma = Math.sqrt(sumOf(group, ({ index, pull }) => pull * follows(index)));
  if (!(sigma / group.length >= NEGLIGIBLE)) return [];
  return [-1, 1].map((side) =>
    group.reduce((result, { index }) => {
      const { min = 0, max = 1 } = priors[index] ?? {};
      return result.with(
        index,
        clamp((values[index] ?? 0) + (side * (sigmas[index] ?? 0) * follows(index)) / sigma, min, max),
      );
    }, values),
  );
}

/** The lowest and the highest choice that the runs allow. Such a choice is about two standard deviations away. */
function towardsChoices({ values, allowed }: Fit, parameter: BoundParameter): (readonly number[])[] {
  const [[index = 0], others = []] = [parameter.indices, allowed.get(parameter)];
  const extremes = others.length > 0 ? new Set([Math.min(...others), Math.max(...others)]) : [];
  return [...extremes].map((other) => values.with(index, (other + (values[index] ?? 0)) / 2));
}

function questionsOf(unknowns: Unknowns, fit: Fit, parameter: BoundParameter): Question[] {
  const { indices, choices, probe, isOptional } = parameter;
  const model = parameter.model ?? unknowns.data.models.find(({ onGpu }) => onGpu);
  const isByTrial = choices.length > 0 && !indices.some((index) => fit.free.has(index));
  return parameter.questions(fit).flatMap(({ reason, assumption, part = [], against = "" }) => {
    const moved = [
      ...(unknowns.find(against, parameter.model)?.indices ?? []).map((index) => ({ index, sign: -1 })),
      ...indices.slice(...part).map((index) => ({ index, sign: 1 })),
    ];
    const alternatives = (isByTrial ? towardsChoices(fit, parameter) : sides(unknowns, fit, moved))
      .filter((values) => !isOptional || indices.some((index) => values[index] !== fit.values[index]))
      .map((values) => parameter.write({ ...fit, values }));
    return alternatives.length > 0 ? { reason, alternatives, assumption, model, probe } : [];
  });
}

/** Every open question of a fit. */
export function openQuestions(unknowns: Unknowns, fit: Fit): Question[] {
  return unknowns.parameters.flatMap((parameter) => questionsOf(unknowns, fit, parameter));
}

/** Questions as a profile holds them. */
export function asAlternatives(questions: readonly Question[]): Alternative[] {
  return questions.flatMap(({ reason, alternatives }) => alternatives.map((costs) => ({ reason, ...costs })));
}
