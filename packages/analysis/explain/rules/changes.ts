/** Keeps an answer from ruling out a change in one place and advising it in another. */
import type { Point } from "@tritonsim/simulator";
import type { Stage } from "../explanation.ts";
import * as T from "../thresholds.ts";

/** What a change gives more of. */
export type Lever = "instances" | "batching" | "load";

/** A change that people try, by the reason that rules it out. */
export type RuledOut =
  | { kind: "too-few-requests" | "time-outside" | "shared-cores" | "gpu-waits-for-host" | "shared-gpu" }
  | { kind: "idle-stages"; stages: Stage[] }
  | { kind: "gpu-waits-for-stage"; stage: Stage; stages: Stage[] }
  | { kind: "higher-rate" }
  | { kind: "more-concurrency"; enough?: number };

/** What each reason rules out: for its `stages` if it has any, and else for every model. */
const LEVERS_RULED_OUT: Record<RuledOut["kind"], Lever[]> = {
  "too-few-requests": ["instances", "batching"],
  "time-outside": ["instances", "batching"],
  "shared-cores": ["instances", "batching"],
  "gpu-waits-for-host": [],
  "shared-gpu": ["instances"],
  "idle-stages": ["instances"],
  "gpu-waits-for-stage": ["instances"],
  "higher-rate": ["load"],
  "more-concurrency": ["load"],
};

/** The changes that a finding can advise, each with the lever that it pulls, or pushes back. */
const REMEDIES = {
  instances: { pulls: "instances" },
  "cpu-instances": { pulls: "instances" },
  "gpu-instance": { pulls: "instances" },
  "instances-for-batches": { pulls: "instances", pushes: "batching" },
  batcher: { pulls: "batching" },
  "larger-batches": { pulls: "batching" },
  "short-delay": { pulls: "batching" },
  "one-shape": { pulls: "batching" },
  "no-delay": { pushes: "batching" },
  "more-in-flight": { pulls: "load" },
  "smaller-tensors": {},
  "fewer-calls": {},
  vectorise: {},
  "less-work": {},
} satisfies Record<string, { pulls?: Lever; pushes?: Lever }>;

export type Remedy = keyof typeof REMEDIES;

/** More of something for one model. */
export interface Change {
  lever: Lever;
  model: string | undefined;
}

/** A change to the configs, and what was simulated with it. */
export interface SimulatedChange {
  settings: string[];
  point: Point;
}

/** What a simulated change gives more of. */
export function changesIn(before: Point, { settings, point }: SimulatedChange): Change[] {
  const earlier = new Map(Object.entries(before.models));
  return Object.entries(point.models).flatMap(([model, { instances, meanBatchSize }]) => {
    const was = earlier.get(model);
    const batcher = settings.some(
      (setting) => setting.startsWith(`${model}.`) && /\.\w*batch/.test(setting.slice(model.length)),
    );
    const levers: [Lever, boolean][] = [
      ["instances", instances > (was?.instances ?? 0)],
      ["batching", batcher && meanBatchSize > T.SAME_COUNT * (was?.meanBatchSize ?? 0)],
    ];
    return levers.flatMap(([lever, more]) => (more ? [{ lever, model }] : []));
  });
}

function rulesOut(claim: RuledOut, { lever, model }: Change): boolean {
  const covers = !("stages" in claim) || claim.stages.some((stage) => stage.model === model);
  return covers && LEVERS_RULED_OUT[claim.kind].includes(lever);
}

/** What is left of some claims once changes have been simulated to help. A simulation knows more than a threshold. */
export function unrefuted(claims: RuledOut[], helpful: Change[]): RuledOut[] {
  return claims.flatMap((claim): RuledOut[] => {
    const refuting = helpful.filter((change) => rulesOut(claim, change));
    if (claim.kind !== "idle-stages") return refuting.length > 0 ? [] : [claim];
    const stages = claim.stages.filter((stage) => !refuting.some(({ model }) => model === stage.model));
    return stages.length > 0 ? [{ ...claim, stages }] : [];
  });
}

/** What an answer says of changes elsewhere. `helpful` is undefined where none was simulated. */
export interface Commitments {
  ruledOut: RuledOut[];
  helpful: Change[] | undefined;
}

/** Whether a remedy for a model agrees with the rest of the answer. */
export function isAdvisable(remedy: Remedy, model: string | undefined, { ruledOut, helpful }: Commitments): boolean {
  const { pulls, pushes }: { pulls?: Lever; pushes?: Lever } = REMEDIES[remedy];
  if (helpful?.some((change) => change.lever === pushes && change.model === model)) return false;
  // More instances are among the changes that are always simulated.
  if (pulls === "instances" && helpful?.length === 0) return false;
  return !pulls || !ruledOut.some((claim) => rulesOut(claim, { lever: pulls, model }));
}
