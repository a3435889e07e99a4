import { applySettings, InputError, parseRepository } from "@tritonsim/core";
import { type Point, type Prediction, simulate } from "@tritonsim/simulator";
import type { PageSetup } from "../../report/mod.ts";
import { type Excerpt, excerptOf } from "./excerpt.ts";

/** A set-up at one load level. */
export interface Question extends Pick<PageSetup, "sources" | "settings" | "profile" | "scenario"> {
  withTimeline: boolean;
}

/** The prediction for a question. */
export interface Outcome extends Omit<Prediction, "points"> {
  point: Point;
  timeline?: Excerpt;
}

/** Why there is no prediction. */
export interface Refusal {
  reason: string;
  fix: string;
}

/** Simulates as the command does. Whatever goes wrong is a refusal, so that the page can say it. */
export function answer({ sources, settings, profile, scenario, withTimeline }: Question): Outcome | Refusal {
  try {
    const repository = applySettings(parseRepository(sources), settings);
    const { points, ...rest } = simulate(repository, profile, scenario);
    const [point] = points;
    if (!point) return { reason: "The scenario has no load level", fix: "Give it one" };
    const timeline = withTimeline ? excerptOf(repository, profile, scenario, point) : undefined;
    return { ...rest, point, timeline };
  } catch (error) {
    if (!(error instanceof InputError)) {
      return { reason: `The simulator failed: ${error}`, fix: "Please report it, with the command below" };
    }
    const model = sources.find(({ name }) => error.place.file === `${name}/config.pbtxt`);
    return { reason: model ? `${model.name}: ${error.reason}` : error.reason, fix: error.fix };
  }
}
