/** The one run that would narrow a profile's ranges most. */
import { applySettings, InputError, type Profile, perfAnalyzerCommand } from "@tritonsim/core";
import { simulate } from "@tritonsim/simulator";
import { reachedBy } from "../windows/mod.ts";
import { asAlternatives, type Question } from "./open_questions.ts";

/** A run that is worth making. */
export interface NextRun {
  /** What it would settle. */
  reason: string;
  /** How far that could move throughput in this run, as a share: one standard deviation. */
  effect: number;
  /** The changes to make to the configs first, each as `applySettings` takes it. */
  settings: string[];
  command: string;
}

/** The largest batch and the highest concurrency that are ever suggested. */
const MOST = 256;

/** The run in which a question matters: twice the instances, or twice the batch, with enough load to fill them. */
function probeFor({ model, probe }: Question) {
  if (!model) return undefined;
  const { name, infer, placements } = model;
  const placement = placements.toSorted((a, b) => b.instances - a.instances)[0];
  if (!placement) return undefined;
  const { config } = placement.model;
  const count = config.instance_group[0]?.count ?? 1;
  const batch = probe === "batches" ? Math.min(MOST, Math.max(8, 2 * (infer.at(-1)?.size ?? 1))) : 1;
  const settings = {
    none: [],
    instances: [`${name}.instance_group.count=${2 * count}`],
    batches: [
      ...(config.max_batch_size < batch ? [`${name}.max_batch_size=${batch}`] : []),
      ...((config.dynamic_batching ?? config.sequence_batching) ? [] : [`${name}.dynamic_batching={}`]),
    ],
  }[probe];
  const { instances, evidence: all } = placement;
  // Of several entries, the load goes to one that reaches the model.
  const entry = all.scenario.mix?.find(({ model = "" }) =>
    reachedBy(model, all.repository, all.monitored?.calls ?? {}).has(name),
  );
  const evidence = { ...all, scenario: { ...all.scenario, ...entry, mix: undefined } };
  const concurrency = Math.min(
    MOST,
    2 * Math.ceil(batch / evidence.scenario.batchSize) * instances * (probe === "instances" ? 2 : 1),
  );
  return { evidence, settings, concurrency };
}

/** Tries each question in the run that would show it, and gives the one that moves throughput most. */
export function bestNextRun(profile: Profile, questions: readonly Question[]): NextRun | undefined {
  const runs = questions.flatMap((question) => {
    const probe = probeFor(question);
    if (!probe) return [];
    const { evidence, settings, concurrency } = probe;
    const asked = { ...profile, uncertainty: { alternatives: asAlternatives([question]) } };
    try {
      const [point] = simulate(
        applySettings(evidence.repository, settings),
        asked,
        { ...evidence.scenario, concurrency },
        { effort: 0.25 },
      ).points;
      const { model, batchSize } = evidence.scenario;
      const load = {
        "--concurrency-range": `1:${concurrency}:${Math.max(1, concurrency - 1)}`,
        "--request-rate-range": false,
        "-f": "next_run.csv",
      };
      const command = perfAnalyzerCommand(
        { ...evidence.run.settings, model, batchSize },
        { ...load, "--verbose-csv": true },
      );
      return { reason: question.reason, effect: point?.doubts[0]?.throughput ?? 0, settings, command };
    } catch (error) {
      // A change that Triton would refuse is no run to suggest.
      if (error instanceof InputError) return [];
      throw error;
    }
  });
  return runs.sort((a, b) => b.effect - a.effect)[0];
}
