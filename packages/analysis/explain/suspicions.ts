/** Reasons not to trust a run. */
import { formatPercent, highest, perfAnalyzerCommand } from "@tritonsim/core";
import type { Observation } from "./explanation.ts";
import { walk } from "./graph.ts";
import { loadOf, type Situation } from "./situation.ts";
import { amount, ms, nameOf, perSecond } from "./words.ts";

type Suspicion = Omit<Observation, "rule">;

function repeat({ run, entry }: Situation, flags: Record<string, string | boolean>): string {
  return perfAnalyzerCommand({ ...run.settings, model: entry }, flags);
}

function ofSweep(situation: Situation): Suspicion[] {
  const { run, point, stages } = situation;
  const found: string[] = [];

  // With fixed service times, n times the concurrency gives at most n times the throughput. A queue delay is the
  // exception: a full batch does not wait for it.
  const delayed = stages.some(({ delayMs = 0 }) => delayMs > 0);
  const jump = run.points.findIndex((high, index) => {
    const low = run.points[index - 1];
    if (!low?.concurrency || !low.throughput || delayed || (low.entry?.queueMs ?? 0) > (low.entry?.computeMs ?? 0))
      return false;
    return loadOf(high) > loadOf(low) && high.throughput / low.throughput > (1.2 * loadOf(high)) / loadOf(low);
  });
  const [low, high] = [run.points[jump - 1], run.points[jump]];
  if (low && high) {
    const growth = `${amount(high.throughput / low.throughput)} times from concurrency ${loadOf(low)} to ${loadOf(high)}`;
    found.push(
      `Throughput grew ${growth}, faster than the load: a cold start, idle clocks or a queue delay slowed the lighter level`,
    );
  }
  const best = highest(run.points, ({ throughput }) => throughput);
  if (best && point.throughput < 0.85 * best.throughput) {
    found.push(
      `Throughput fell from ${perSecond(best.throughput)} at a load of ${loadOf(best)} to ${perSecond(point.throughput)}`,
    );
  }
  const command = repeat(situation, { "--measurement-interval": false, "-p": "20000" });
  const unsettled = {
    message: "Latency never settled at this load, so it depends on how long the run was",
    fix: "Take latencies from a load that the server keeps up with",
  };
  const doubts = found.map((message) => ({ message, fix: "Measure again, for longer", command }));
  return point.unstable ? [unsettled, ...doubts] : doubts;
}

function ofCounters({ run, stages }: Situation): Suspicion[] {
  const fix = "Save the statistics before and after a run on a warm server that stays up";
  const resets = run.warnings.filter((warning) => warning.includes("were reset")).map((message) => ({ message, fix }));
  const ofModels = stages.flatMap(({ stage: { model } }): Suspicion[] => {
    const { batches = [], failures = 0, requests = 0 } = run.totals.get(model ?? "") ?? {};
    const usual = highest(batches, ({ executions }) => executions);
    const cold = batches.find(
      ({ executions, inferMs, batchSize }) =>
        usual && executions <= 3 && inferMs > 50 + 10 * usual.inferMs * Math.max(1, batchSize / usual.batchSize),
    );
    const failed = `${formatPercent(failures / (failures + requests))} of the requests to ${model} failed, and are in none of the times`;
    const slow = `A batch of ${cold?.batchSize} took ${model} ${ms(cold?.inferMs ?? 0)}, which looks like a cold start`;
    return [
      ...(cold ? [{ model, message: slow, fix }] : []),
      ...(failures > 0.01 * requests ? [{ model, message: failed, fix: "Find the cause in the server's log" }] : []),
    ];
  });
  return [...resets, ...ofModels];
}

function ofConfigs({ stages }: Situation): Suspicion[] {
  return stages.flatMap(({ stage, config, figures }) => {
    if (!config) return [];
    const { max_batch_size: maxBatchSize, dynamic_batching, sequence_batching } = config.config;
    const largest =
      dynamic_batching || sequence_batching || config.backend === "" ? Math.max(1, maxBatchSize) : stage.rows;
    // TensorRT takes its next batch while the last is still on the GPU.
    const most = (config.backend === "tensorrt" ? 2 : 1) * stage.instances;
    const mismatch =
      (figures.meanBatchSize ?? 0) > 1.05 * largest
        ? `ran batches of ${amount(figures.meanBatchSize ?? 0)}, which its config does not allow`
        : stage.busy > 1.4 * most &&
          `had ${amount(stage.busy)} executions in progress, but its config gives it ${stage.instances}`;
    const fix = "Pass the configs that the server had loaded, and its GPU count with `host.gpus`";
    return mismatch ? [{ model: stage.model, message: `${nameOf(stage)} ${mismatch}`, fix }] : [];
  });
}

/** How often a Python model calls another depends on what it finds in the input. */
function ofInput(situation: Situation): Suspicion[] {
  const { run, entry, stages } = situation;
  const callees = entry === undefined ? [] : walk(run.repository, entry).filter(({ calledBy }) => calledBy);
  const counted = new Set([...stages.map(({ stage }) => stage.model), ...run.totals.keys()]);
  const idle = run.totals.size > 0 || run.settings.callees ? callees.find(({ name }) => !counted.has(name)) : undefined;
  const model = idle?.name ?? stages.find(({ stage }) => stage.calledBy)?.stage.model ?? callees[0]?.name;
  if (model === undefined || !(idle || run.settings.syntheticInput)) return [];
  const message = idle
    ? `${model} got no request, so its cost is in none of these figures; random pixels usually hold nothing to detect`
    : `The inputs were random, so ${model} may be called more or less than with real data`;
  const command = repeat(situation, { "--input-data": "real_inputs.json" });
  return [{ model, message, fix: "Measure with real inputs", command }];
}

/** What makes a run a poor basis for conclusions or for a calibration. */
export function suspicionsOf(situation: Situation): Observation[] {
  const all = [ofSweep, ofCounters, ofConfigs, ofInput].flatMap((rule) => rule(situation));
  return all.map((suspicion) => ({ rule: "suspect-calibration", ...suspicion }));
}
