/** What a reader must know before acting on a plan. */
import { formatNumber, formatPercent, lookUp, phaseDetail } from "@tritonsim/core";
import type { Candidate } from "./finalists.ts";
import { objectiveOf } from "./goal.ts";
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
    if (value <= (present.at[0] ?? 0)) return [];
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

/** A doubt that moves both configurations alike leaves the gain standing, so only what the changes add to it counts. */
function uncertainGain({ goal }: Trials, best: Candidate, present: Candidate | undefined): string[] {
  const { objective } = goal;
  if (objective === "load" || !present || present.misses.length > 0 || best.settings.length === 0) return [];
  const gain = objectiveOf(goal, best.point) / objectiveOf(goal, present.point) - 1;
  const before = (reason: string) => present.point.doubts.find((doubt) => doubt.reason === reason)?.[objective] ?? 0;
  const doubt = best.point.doubts.find((one) => one[objective] - before(one.reason) > gain);
  if (!doubt) return [];
  return [
    `The gain of ${formatPercent(gain, 1)} over the configs as they are is within the doubt on ${doubt.reason}: measure before you change them`,
  ];
}

/** The caveats of an answer, each a sentence without its full stop. */
export function caveatsOf(
  trials: Trials,
  trial: Trial,
  best: Candidate,
  present: Candidate | undefined,
  engineLimits: ReadonlyMap<string, number> = new Map(),
): string[] {
  const { study, goal } = trials;
  const { point, memory, misses } = best;
  const { host } = costsUnder(study, best.load);
  const limitMs = goal.slo[`${goal.figure}Ms`];
  const [, highMs] = point.latencyRangeMs[goal.figure];
  const addsInstances = trials.space.some(
    ({ kind, present: { at } }, index) => kind === "instances" && (trial.choice[index]?.at[0] ?? 0) > (at[0] ?? 0),
  );
  const when = (condition: boolean, text: string) => (condition ? [text] : []);
  return [
    ...when(study.profile.origin === "assumed", "The profile's costs are assumed, not measured"),
    ...uncertainGain(trials, best, present),
    ...when(
      misses.length === 0 && highMs > (limitMs ?? highMs),
      `The range of ${goal.figure} reaches ${formatNumber(highMs)} ms, above the limit: confirm it live, or plan for a lower limit`,
    ),
    ...when(
      goal.objective === "load" && limitMs === undefined,
      "No latency limit was given, so this runs at the edge of capacity: add one with `slo`",
    ),
    ...point.doubts.slice(0, 1).map(({ reason }) => `Least certain: ${reason}`),
    ...beyondTheTables(trials, best),
    ...atTheEdge(trials, trial, engineLimits),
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
  ];
}
