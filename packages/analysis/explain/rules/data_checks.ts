/** Reasons not to trust a run, as a basis for conclusions or for a calibration. */
import { type BatchTimes, highest, type MeasuredPoint } from "@tritonsim/core";
import type { Stage } from "../explanation.ts";
import { loadOf, type Situation, walk } from "../situation/mod.ts";
import * as T from "../thresholds.ts";
import { when } from "./diagnosis.ts";

/** Something wrong with a run, with the figures that show it. */
export type DataFault =
  | { kind: "unstable" }
  | { kind: "superlinear"; low: MeasuredPoint; high: MeasuredPoint }
  | { kind: "falling"; best: MeasuredPoint }
  | { kind: "reset"; warning: string }
  | { kind: "cold-start"; stage: Stage; batch: BatchTimes }
  | { kind: "failures"; stage: Stage; share: number }
  | { kind: "batches-beyond-config"; stage: Stage; meanBatchSize: number }
  | { kind: "executions-beyond-config"; stage: Stage }
  | { kind: "idle-callee" | "random-input"; model: string };

type Check = (situation: Situation) => DataFault[];

export const unstableLevel: Check = ({ point }) => when(point.unstable, { kind: "unstable" });

/**
 * With fixed service times, n times the concurrency gives at most n times the throughput. A queue delay is the
 * exception: a full batch does not wait for it.
 */
export const superlinearSweep: Check = ({ run, stages }) => {
  if (stages.some(({ delayMs = 0 }) => delayMs > 0)) return [];
  const jumps = run.points.flatMap((high, index) => {
    const low = run.points[index - 1];
    if (!low?.concurrency || !low.throughput || (low.entry?.queueMs ?? 0) > (low.entry?.computeMs ?? 0)) return [];
    const fast = high.throughput / low.throughput > (T.SUPERLINEAR * loadOf(high)) / loadOf(low);
    return when(loadOf(high) > loadOf(low) && fast, { kind: "superlinear", low, high });
  });
  return jumps.slice(0, 1);
};

export const fallingSweep: Check = ({ run, point }) => {
  const best = highest(run.points, ({ throughput }) => throughput);
  return best ? when(point.throughput < T.FALLEN * best.throughput, { kind: "falling", best }) : [];
};

export const counterResets: Check = ({ run }) =>
  run.warnings.flatMap((warning) => when(warning.includes("were reset"), { kind: "reset", warning }));

export const coldStartsAndFailures: Check = ({ run, stages }) =>
  stages.flatMap(({ stage }) => {
    const { batches = [], failures = 0, requests = 0 } = run.totals.get(stage.model ?? "") ?? {};
    const usual = highest(batches, ({ executions }) => executions);
    const cold = batches.find(
      ({ executions, inferMs, batchSize }) =>
        usual &&
        executions <= T.COLD_START.executions &&
        inferMs > T.COLD_START.ms + T.COLD_START.times * usual.inferMs * Math.max(1, batchSize / usual.batchSize),
    );
    return [
      ...(cold ? [{ kind: "cold-start", stage, batch: cold } as const] : []),
      ...when(failures > T.FAILING * requests, { kind: "failures", stage, share: failures / (failures + requests) }),
    ];
  });

export const configMismatches: Check = ({ stages }) =>
  stages.flatMap(({ stage, config, figures: { meanBatchSize = 0 } }): DataFault[] => {
    if (!config) return [];
    const { max_batch_size: maxBatchSize, dynamic_batching, sequence_batching } = config.config;
    const largest =
      dynamic_batching || sequence_batching || config.backend === "" ? Math.max(1, maxBatchSize) : stage.rows;
    if (meanBatchSize > T.SAME_COUNT * largest) return [{ kind: "batches-beyond-config", stage, meanBatchSize }];
    // TensorRT takes its next batch while the last is still on the GPU.
    const most = (config.backend === "tensorrt" ? 2 : 1) * stage.instances;
    return when(stage.busy > T.BEYOND_CONFIG * most, { kind: "executions-beyond-config", stage });
  });

/** How often a Python model calls another depends on what it finds in the input. */
export const unrealInput: Check = ({ run, entry, stages }) => {
  const callees = entry === undefined ? [] : walk(run.repository, entry).filter(({ calledBy }) => calledBy);
  const counted = new Set([...stages.map(({ stage }) => stage.model), ...run.totals.keys()]);
  const idle = run.totals.size > 0 || run.settings.callees ? callees.find(({ name }) => !counted.has(name)) : undefined;
  if (idle) return [{ kind: "idle-callee", model: idle.name }];
  const model = stages.find(({ stage }) => stage.calledBy)?.stage.model ?? callees[0]?.name;
  return model === undefined ? [] : when(run.settings.syntheticInput, { kind: "random-input", model });
};
