/** What a reader must know before acting on a plan. */
import { formatNumber, lookUp, phaseDetail } from "@tritonsim/core";
import type { Candidate } from "./candidates.ts";
import type { Trial, Trials } from "./trials.ts";
import { costsUnder } from "./what_if.ts";

function beyondTheTables({ study }: Trials, { point, load }: Candidate): string[] {
  const { models } = costsUnder(study, load);
  return Object.entries(point.models).flatMap(([name, { meanBatchSize }]) => {
    const { ms } = phaseDetail(lookUp(models, name)?.infer);
    const largest = typeof ms === "object" ? Math.max(...Object.keys(ms).map(Number)) : Number.POSITIVE_INFINITY;
    return meanBatchSize > largest
      ? `${name} would run batches of ${formatNumber(meanBatchSize)}, and its times are extrapolated above ${largest}`
      : [];
  });
}

function atTheEdge({ space, study }: Trials, { choice }: Trial, engineLimits: ReadonlyMap<string, number>): string[] {
  return space.flatMap(({ model, kind, options, present }, index) => {
    const [value = 0] = choice[index]?.at ?? [];
    if (value <= (present.at[0] ?? 0) || (kind !== "instances" && kind !== "batching")) return [];
    if (kind === "instances")
      return choice[index] === options.at(-1)
        ? `${value} instances of ${model} are the most tried: see \`maxInstances\``
        : [];
    const isPython = study.repository.models.get(model)?.backend === "python";
    return isPython || engineLimits.has(model)
      ? []
      : `${model} is taken to accept batches of ${value}: give \`engineMaxBatch\` if it has a limit`;
  });
}

/** The caveats of an answer, the gravest first, each a sentence without its full stop. */
export function caveatsOf(
  trials: Trials,
  trial: Trial,
  best: Candidate,
  declined: string | undefined,
  engineLimits: ReadonlyMap<string, number> = new Map(),
): string[] {
  const { study, goal } = trials;
  const { point, memory } = best;
  const { host } = costsUnder(study, best.load);
  const isLimited = goal.slos.some((slo) => slo[`${goal.figure}Ms`] !== undefined);
  const [, highMs] = point.latencyRangeMs[goal.figure];
  const isInDoubt = !point.clients && trial.sloRatio <= 1 && highMs > (goal.slos[0]?.[`${goal.figure}Ms`] ?? highMs);
  const addsInstances = trials.space.some(
    ({ kind, present: { at } }, index) => kind === "instances" && (trial.choice[index]?.at[0] ?? 0) > (at[0] ?? 0),
  );
  const when = (condition: boolean, text: string) => (condition ? [text] : []);
  return [
    ...when(study.profile.origin === "assumed", "The profile's costs are assumed, not measured"),
    ...when(
      goal.objective === "load" && !isLimited,
      "No latency limit was given, so only the headroom keeps this from overload: add one with `slo`",
    ),
    ...when(
      isInDoubt,
      `The range of ${goal.figure} reaches ${formatNumber(highMs)} ms, above the limit: confirm it live`,
    ),
    ...atTheEdge(trials, trial, engineLimits),
    ...beyondTheTables(trials, best),
    ...when(
      addsInstances && host?.cores === undefined && point.usage.cores > 0,
      `Cores are taken to be unlimited, and ${formatNumber(point.usage.cores)} are in use: give \`host.cores\``,
    ),
    ...when(
      addsInstances &&
        point.usage.gpus.some((share) => share > 0) &&
        memory.every(({ limitMb }) => limitMb === undefined),
      "GPU memory was not checked: it needs instanceMemoryMb in the profile, and `host.gpuMemoryMb`",
    ),
    ...(declined ? [declined] : []),
    ...when(!study.profile.uncertainty, "The costs have no range, so there is no margin for their being wrong"),
    ...point.doubts.slice(0, 1).map(({ reason }) => `Least certain: ${reason}`),
  ];
}
