/** trtexec's log and its `--exportTimes` file: an engine's timings with no server around it. */

import * as z from "zod/mini";
import { definedFields } from "../collections.ts";
import { errorAt, type TextFile } from "../tables/mod.ts";
import { checkJson, findJson } from "./json.ts";
import { Passage } from "./passage.ts";
import { makeRun, type Reading, unknownBatchSize } from "./reading.ts";
import type { Run } from "./run.ts";

/** The leading dimension that was timed. Engines with an implicit batch give it as an option. */
function batchSizeOf(text: string): number | undefined {
  const patterns = [
    /\] Batch: (\d{1,9})/,
    /[Ii]nput binding for \S{1,200} with dimensions (\d{1,9})x/,
    /Input inference shapes? ?: \S{1,200}?=(\d{1,9})x/,
  ];
  return patterns.map((pattern) => Number(pattern.exec(text)?.[1])).find((size) => size > 0);
}

/** The engine's weights and one execution context. */
function memoryBytesOf(text: string): number | undefined {
  const mebibytes = /IExecutionContext creation: .{0,80}now: CPU \d+, GPU (\d{1,9}) \(MiB\)/.exec(text)?.[1];
  return mebibytes === undefined ? undefined : Number(mebibytes) * 2 ** 20;
}

function engineRun(part: Passage, givenBatchSize: number | undefined): Run[] {
  const { file, text } = part;
  const [, summary] = part.split(/=== Performance summary ===/g);
  if (!summary) return [];
  const mean = (label: string) => summary.number(`\\b${label}: min = .{1,80}?mean =`, "ms");
  const inferMs = mean("GPU Compute Time");
  if (inferMs === undefined) {
    throw errorAt(file, summary.start, "This summary has no GPU compute time", "Copy the log again, to its last line");
  }
  const batchSize = batchSizeOf(text) ?? givenBatchSize;
  const executions = part.number("Timing trace has") ?? 1;
  const batch = { executions, inputMs: mean("H2D Latency") ?? 0, inferMs, outputMs: mean("D2H Latency") ?? 0 };
  const engine = definedFields({
    batches: [{ batchSize: batchSize ?? 1, ...batch }],
    streams: part.number("\\] (?:Inference )?Streams:") ?? 1,
    enqueueMs: mean("Enqueue Time"),
    memoryBytes: memoryBytesOf(text),
  });
  const source = /--(?:loadEngine|onnx)=(\S{1,300})/.exec(text)?.[1];
  const network = source && `${source} ${/\] Precision: (\S{1,40})/.exec(text)?.[1] ?? ""}`.trim();
  const warnings = batchSize === undefined ? [unknownBatchSize(file.path)] : [];
  return [makeRun(file.path, { engine: definedFields({ ...engine, network }), warnings })];
}

/** Reads the log of one or more trtexec runs, or returns undefined if this is not one. */
export function readTrtexecLog(file: TextFile, batchSize?: number): Reading | undefined {
  if (!/TensorRT\.trtexec|=== Performance summary ===/.test(file.text)) return undefined;
  const engines = new Passage(file).split(/&&&& RUNNING/g).flatMap((part) => engineRun(part, batchSize));
  return engines.length > 0
    ? { engines }
    : { empty: "trtexec printed no performance summary (TensorRT 8 or later does)" };
}

/** Reads trtexec's exported times, or returns undefined if this is not such a file. */
export function readTrtexecTimes(file: TextFile, batchSize?: number): Reading | undefined {
  if (!file.text.includes('"startComputeMs"')) return undefined;
  const [found] = findJson(file, /\[\s*\{/g);
  if (!found) return undefined;
  const time = z.number().check(z.gte(-1e12), z.lte(1e12));
  const optional = z.optional(time);
  // Before TensorRT 8 the copies were named in and out.
  const copies = { h2dMs: optional, d2hMs: optional, inMs: optional, outMs: optional };
  const schema = z.array(z.object({ computeMs: time, startEnqMs: optional, endEnqMs: optional, ...copies }));
  const runs = checkJson(found, schema, "trtexec's times");
  const mean = (read: (run: (typeof runs)[number]) => number | undefined) =>
    Math.max(0, runs.reduce((sum, run) => sum + (read(run) ?? 0), 0) / runs.length);
  const batch = {
    batchSize: batchSize ?? 1,
    executions: runs.length,
    inputMs: mean((run) => run.h2dMs ?? run.inMs),
    inferMs: mean((run) => run.computeMs),
    outputMs: mean((run) => run.d2hMs ?? run.outMs),
  };
  const enqueueMs = mean((run) => (run.endEnqMs ?? 0) - (run.startEnqMs ?? 0)) || undefined;
  const engine = definedFields({ batches: [batch], streams: 1, enqueueMs });
  return { engines: [makeRun(file.path, { engine, warnings: batchSize ? [] : [unknownBatchSize(file.path)] })] };
}
