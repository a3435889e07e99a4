import { quoted } from "../../format.ts";
import type { Model } from "../../repository/mod.ts";
import { nearestName } from "../../suggest.ts";
import { type Finding, finder } from "../finding.ts";
import type { Deployment } from "./deployment.ts";

/** Among more names than this, looking for the nearest takes too long. */
const MAX_NAMES = 300;

/** Rule `profile-name`. A profile may well hold other repositories' models, so only a near miss is reported. */
export function* profileName(model: Model, deployment: Deployment): Generator<Finding> {
  const { models } = deployment.repository;
  const names = deployment.costOf(model) ? [] : Object.keys(deployment.options.profile?.models ?? {});
  const strangers = names.length > MAX_NAMES ? [] : names.filter((name) => !models.has(name));
  const nearest = nearestName(model.name, strangers, 2);
  if (nearest === undefined) return;
  const message = `The profile has nothing for ${quoted(model.name)}, but has ${quoted(nearest)}, which is no model here`;
  yield finder("warning", "profile-name")([], message, "Correct the name in the profile");
}
