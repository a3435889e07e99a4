import { InputError } from "../errors.ts";
import { overrideCosts } from "./override.ts";
import { PROFILE_VERSION, type Profile } from "./profile.ts";

function mergeTwo(first: Profile, second: Profile): Profile {
  const cards = [first, second].flatMap(({ host }) => host?.gpu ?? []);
  if (new Set(cards.map((card) => card.toLowerCase())).size > 1) {
    const reason = `Cannot join the profiles of two cards, "${cards.join('" and "')}": times do not carry over`;
    throw new InputError(reason, "Calibrate each model on the same card");
  }
  // A model's cost is fitted as a whole, so the later one replaces it whole, with its open questions.
  const isReplaced = (name: string) => Object.hasOwn(second.models ?? {}, name);
  const kept = (first.uncertainty?.alternatives ?? []).filter(
    (other) => !Object.keys(other.models ?? {}).some(isReplaced) && !(other.overheads && second.overheads),
  );
  const largest = (figure: "throughput" | "latency") =>
    Math.max(first.uncertainty?.[figure] ?? 0, second.uncertainty?.[figure] ?? 0);
  const { host, pipelines } = overrideCosts(first, second);
  return {
    version: PROFILE_VERSION,
    origin: [first.origin, second.origin].find((origin) => origin === "assumed"),
    host: { ...host, origin: { ...first.host?.origin, ...second.host?.origin } },
    overheads: second.overheads ?? first.overheads,
    models: { ...first.models, ...second.models },
    pipelines,
    uncertainty: (first.uncertainty ?? second.uncertainty) && {
      throughput: largest("throughput"),
      latency: largest("latency"),
      alternatives: [...kept, ...(second.uncertainty?.alternatives ?? [])],
    },
    runs: [...(first.runs ?? []), ...(second.runs ?? [])],
  };
}

/**
 * Joins the profiles of models that were measured apart on one kind of host. Where two hold the same thing, the later
 * counts, and `warnings` names each model of which that is so.
 */
export function mergeProfiles(profiles: readonly Profile[]): { profile: Profile; warnings: string[] } {
  const names = profiles.flatMap(({ models = {} }) => Object.keys(models));
  const repeated = new Set(names.filter((name, index) => names.indexOf(name) < index));
  return {
    profile: profiles.length > 0 ? profiles.reduce(mergeTwo) : { version: PROFILE_VERSION },
    warnings: [...repeated].map((name) => `Several profiles have a cost of "${name}": the last one's is used`),
  };
}
