/** trtexec's log and its `--exportTimes` file: an engine's timings with no server around it. */

import * as z from "zod/mini";
import { definedFields, highest } from "../collections.ts";
import { formatNumber, quoted } from "../format.ts";
import { sumOf } from "../statistics.ts";
import { errorAt, type TextFile } from "../tables/mod.ts";
import { checkJson, type Found, readEach } from "./json.ts";
import { Passage } from "./passage.ts";
import { joinReadings, makeRun, type Reading, unknownBatchSize } from "./reading.ts";
import type { BatchTimes, Run } from "./run.ts";

type Engine = NonNullable<Run["engine"]>;

/** A summary may have been copied without its first lines. */
const SUMMARY_STARTS = [/=== Performance summary ===/g, /Throughput: \S+ qps/g, /GPU Compute Time: min/g];
const NO_SUMMARY = "printed no performance summary (TensorRT 8 or later does)";
/** From this much compute time in each unit of wall time, there was more than one stream. */
const OVERLAP = 1.1;

function shapesIn(text: string, pattern: RegExp): number[][] {
  return Array.from(text.matchAll(pattern), ([, dims = ""]) => dims.split("x").map(Number));
}

/** The items in a query of an engine with an implicit batch. Versions 8 and 9 print 1 for any engine that they load. */
function implicitBatchOf(text: string): number {
  return Number(/\bBatch: ([1-9]\d{0,8})/.exec(text)?.[1] ?? 1);
}

/** The leading dimension that was timed, unless it may as well be that of the channels or the features. */
function batchSizeOf(text: string): number | undefined {
  if (implicitBatchOf(text) > 1) return implicitBatchOf(text);
  const bound = shapesIn(text, /[Ii]nput binding for \S{1,200} with dimensions ([\dx]{1,200})/g);
  const asked = shapesIn(text, /(?:Input inference shapes? ?: \S{1,200}?=|input tensor \S{1,200} to: )([\dx]{1,200})/g);
  const outputs = shapesIn(text, /[Oo]utput binding for \S{1,200} with dimensions ([\dx]{1,200})/g);
  const [size = 0, ...rest] = highest(bound.length > 0 ? bound : asked, ({ length }) => length) ?? [];
  const kept = outputs.length === 0 || outputs.some(([first]) => first === size);
  const isBatch = size === 1 || rest.length > 2 || (kept && rest.length > 0 && !(size === 3 && rest.length === 2));
  return isBatch && size >= 1 && size < 1e9 ? size : undefined;
}

/**
 * An execution's compute time includes its wait for those of the other streams, so what it takes alone is not known.
 * `deviceMs`, the time from one execution's end to the next one's, is what each costs a full device.
 */
function timingOf(path: string, engine: Omit<Engine, "batches">, batch: BatchTimes, deviceMs: number): Reading {
  const shared = engine.streams > 1;
  const inferMs = shared ? Math.min(batch.inferMs, deviceMs) : batch.inferMs;
  const warning =
    `${path}: with ${engine.streams} streams, the ${formatNumber(batch.inferMs)} ms of GPU compute include waiting for ` +
    `the others. The throughput gives ${formatNumber(inferMs)} ms an execution, which is used; one that runs alone may ` +
    "take longer, as --infStreams=1 would show";
  const own = definedFields({ ...engine, streams: 1, batches: [{ ...batch, inferMs }] });
  return { engines: [{ run: makeRun(path, { engine: own, warnings: shared ? [warning] : [] }), shared }] };
}

/** The engine's weights and one execution context. */
function memoryBytesOf(text: string): number | undefined {
  const mebibytes = /IExecutionContext creation: .{0,80}now: CPU \d+, GPU (\d{1,9}) \(MiB\)/.exec(text)?.[1];
  return mebibytes === undefined ? undefined : Number(mebibytes) * 2 ** 20;
}

/** Where trtexec differs from Triton. Version 11 has both by default (`sampleOptions.h`). */
const CAVEATS = [
  [
    /Data transfers: Disabled/,
    "copies to and from the GPU were not timed; from version 11 on, add --includeDataTransfers",
  ],
  [
    /CUDA Graph: Enabled/,
    "it ran as a CUDA graph, which Triton does only under optimization.cuda.graphs; --noCudaGraph turns that off from version 11 on",
  ],
] as const;

function readSummary(head: Passage, summary: Passage, givenBatchSize: number | undefined): Reading {
  const { file, text } = head;
  const mean = (label: string) => summary.number(`\\b${label}: min = .{1,80}?mean =`, "ms");
  const inferMs = mean("GPU Compute Time");
  if (inferMs === undefined) {
    throw errorAt(file, summary.start, "This summary has no GPU compute time", "Copy the log again, to its last line");
  }
  const [batchSize, queries] = [batchSizeOf(text) ?? givenBatchSize, implicitBatchOf(text)];
  const executions = Math.ceil((head.number("Timing trace has") ?? 1) / queries);
  const copies = { inputMs: mean("H2D Latency") ?? 0, outputMs: mean("D2H Latency") ?? 0 };
  const qps = summary.number("\\bThroughput:", "qps");
  const deviceMs = qps ? (1000 * queries) / qps : undefined;
  // A summary that was copied by itself still shows executions that overlap.
  const overlap = inferMs / (deviceMs ?? inferMs);
  const streams = head.number("\\] (?:Inference )?Streams:") ?? (overlap > OVERLAP ? Math.ceil(overlap) : 1);
  const source = /--(?:loadEngine|onnx)=(\S{1,300})/.exec(text)?.[1];
  const network = source && `${source} ${/\] Precision: (.{1,40})/.exec(text)?.[1] ?? ""}`.trim();
  const engine = { streams, enqueueMs: mean("Enqueue Time"), memoryBytes: memoryBytesOf(text), network };
  const batch = { batchSize: batchSize ?? 1, executions, ...copies, inferMs };
  const warnings = CAVEATS.flatMap(([sign, caveat]) => (sign.test(text) ? `${file.path}: ${caveat}` : []));
  if (batchSize === undefined) warnings.push(unknownBatchSize(file.path));
  return { ...timingOf(file.path, engine, batch, deviceMs ?? inferMs / streams), warnings };
}

/** Reads the log of one or more trtexec runs, or returns undefined if this is not one. */
export function readTrtexecLog(file: TextFile, batchSize?: number): Reading | undefined {
  if (!/TensorRT\.trtexec|=== Performance summary ===|GPU Compute Time: min/.test(file.text)) return undefined;
  const readings = new Passage(file).split(/&&&& RUNNING/g).flatMap((part, index): Reading[] => {
    const pieces = part.split(SUMMARY_STARTS.find((start) => part.text.search(start) >= 0) ?? /(?!)/g);
    const [head, ...summaries] = pieces;
    if (summaries.length > 0)
      return summaries.map((one, before) => readSummary(pieces[before] ?? head, one, batchSize));
    const command = /# (.*)/.exec(part.text)?.[1] ?? "trtexec";
    return index === 0 ? [] : [{ empty: [`${quoted(command)} ${NO_SUMMARY}`] }];
  });
  return joinReadings(file.path, readings) ?? { empty: [`trtexec ${NO_SUMMARY}`] };
}

function readTimes(found: Found, batchSize: number | undefined): Reading {
  const { path } = found.file;
  const time = z.number().check(z.gte(-1e12), z.lte(1e12));
  const optional = z.optional(time);
  // Before TensorRT 8 the copies were named in and out.
  const copies = { h2dMs: optional, d2hMs: optional, inMs: optional, outMs: optional };
  const moments = { startEnqMs: optional, endEnqMs: optional, startComputeMs: time };
  const runs = checkJson(found, z.array(z.object({ computeMs: time, ...moments, ...copies })), "trtexec's times");
  const mean = (read: (run: (typeof runs)[number]) => number | undefined) =>
    Math.max(0, sumOf(runs, (run) => read(run) ?? 0) / runs.length);
  const batch = {
    batchSize: batchSize ?? 1,
    executions: runs.length,
    inputMs: mean((run) => run.h2dMs ?? run.inMs),
    inferMs: mean((run) => run.computeMs),
    outputMs: mean((run) => run.d2hMs ?? run.outMs),
  };
  const start = runs.reduce((first, run) => Math.min(first, run.startComputeMs), Number.POSITIVE_INFINITY);
  const end = runs.reduce((last, run) => Math.max(last, run.startComputeMs + run.computeMs), start);
  const deviceMs = (end - start) / runs.length;
  const streams = deviceMs > 0 && batch.inferMs > OVERLAP * deviceMs ? Math.ceil(batch.inferMs / deviceMs) : 1;
  const enqueueMs = mean((run) => (run.endEnqMs ?? 0) - (run.startEnqMs ?? 0)) || undefined;
  const warnings = batchSize ? [] : [unknownBatchSize(path)];
  return { ...timingOf(path, { streams, enqueueMs }, batch, deviceMs), warnings };
}

/** Reads trtexec's exported times, or returns undefined if this is not such a file. */
export function readTrtexecTimes(file: TextFile, batchSize?: number): Reading | undefined {
  if (!file.text.includes('"startComputeMs"')) return undefined;
  return readEach(file, /\[\s*\{\s*"(?:start|compute|d2h|end)/g, (found) => readTimes(found, batchSize));
}
