/** What a fitted parameter declares. The table itself is in `parameters.ts`. */
import type { Costs, Host, Origin } from "@tritonsim/core";
import type { CalibrationData } from "./data.ts";
import type { Unknown } from "./least_squares.ts";
import type { Estimate } from "./timings.ts";

/** What is believed of a number before any run is seen, and its bounds. */
export interface Prior extends Unknown {
  /** Whether the fit works on its logarithm. */
  isLog: boolean;
  /** How well it is known if it is not fitted, where that is better than a fit may assume. */
  knownTo?: number | undefined;
}

/** A quantity above 0, known to within a factor of about e^sigma. It stays within five of those. */
export function factor(centre: number, sigma: number, step = Math.min(sigma, 0.6)): Prior {
  const prior = Math.log(Math.max(centre, 1e-4));
  return { prior, sigma, step, min: prior - 5 * sigma, max: prior + 5 * sigma, isLog: true };
}

/** A quantity between two bounds. */
export function bounded(centre: number, sigma: number, min = 0, max = 1): Prior {
  return { prior: centre, sigma, step: Math.min(0.1, sigma), min, max, isLog: false };
}

/** What a parameter belongs to: one model, or with no model, the server and its clients. */
export interface Subject<M> {
  data: CalibrationData;
  model: M;
}

/** A subject under some values of the parameters. */
export interface Valued<M> extends Subject<M> {
  /** A parameter of this subject by its name, and all its numbers where it has several. */
  value: (name: string) => number;
  values: (name: string) => number[];
  /** Whether some run asked for more cores than the host has. */
  ranShortOfCores: () => boolean;
  /** Whether the model's times stand as the server measured them. */
  isTimedAlone: boolean;
}

/** The change to a model's config under which a parameter matters, and so the run that would pin it. */
export type Probe = "instances" | "batches" | "none";

/** What a parameter leaves open for predictions. */
export interface QuestionTemplate {
  reason: string;
  /** What was taken in its place, if the runs say nothing at all. */
  assumption?: string | undefined;
  /** Which of its numbers move together. Default: all. */
  part?: [from: number, to: number];
  /** Another parameter that moves with it, the other way. */
  against?: string;
}

/** One fitted parameter. */
export interface Parameter<M> {
  meaning: string;
  unit: "ms" | "ms/MB" | "GB/s" | "share" | "cores" | "factor";
  /** One for each of its numbers, and none where the subject has no such parameter. */
  prior(subject: Subject<M>): Prior | Prior[] | undefined;
  /** Subjects with the same key have one value between them. */
  sharedBy?(subject: Subject<M>): string;
  /** The evidence that pins it, and whether the runs hold that. If they do not, it keeps its prior. */
  pinnedBy: string;
  isPinned(subject: Valued<M>): boolean;
  /** Values to try one by one, where the loss is too flat to have a slope. */
  choices?(subject: Subject<M>): number[];
  /** The fields of the profile that it decides, which get its label, and their values. */
  fields: string[];
  write?(subject: Valued<M>): Costs;
  /** Whether a value of 0 is left out of the profile. */
  isOptional?: boolean;
  /** Its label, if the fit did not narrow it. Default: assumed. */
  origin?(subject: Valued<M>, isFree: boolean): Origin | undefined;
  /** What it leaves open, and the run that would settle that. Without them, its error counts among the fit's residuals. */
  questions?(subject: Valued<M>): QuestionTemplate[];
  probe?: Probe;
}

/** A parameter that each model has, and one that a calibration has once. */
export type ModelParameter = Parameter<Estimate>;
export type SharedParameter = Parameter<undefined>;

/** A choice between mechanisms of the host. */
export interface HostChoice {
  meaning: string;
  /** What is tried, where the runs could tell. The first stands unless another fits convincingly better. */
  options(data: CalibrationData): Host[];
  /** Whether the numbers must be roughly fitted before the options can be told apart. */
  needsFit: boolean;
}
