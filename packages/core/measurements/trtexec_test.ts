import { expect, test } from "vitest";
import { only, read, trtexecLog } from "./testdata/samples.ts";

const withLines = (log, ...lines) =>
  log.replace(/\[I\] Input binding.*\n/, lines.map((line) => `[I] ${line}\n`).join(""));
const onStreams = (streams, batchSize, ms, qps) =>
  `${trtexecLog(batchSize, ms).replace("Streams: 1", `Streams: ${streams}`)}[I] Throughput: ${qps} qps\n`;

test("the logs of one engine make one curve", () => {
  const { engine } = only({ b8: trtexecLog(8, 6.5), b1: trtexecLog(1, 2) });
  expect(engine).toMatchObject({ streams: 1, enqueueMs: 0.3 });
  expect(engine.batches).toEqual([
    { batchSize: 1, executions: 500, inputMs: 0.5, inferMs: 2, outputMs: 0.1 },
    { batchSize: 8, executions: 500, inputMs: 0.5, inferMs: 6.5, outputMs: 0.1 },
  ]);
});

test.each([
  ["a static engine in 8.2", 12, ["Batch: 1", "Created input binding for x with dimensions 12x3x64x64"]],
  ["a static engine in 9", 4, ["Batch: 1", "Input binding for ids with dimensions 4x128 is created."]],
  ["an implicit batch", 5, ["Batch: 5", "Created input binding for x with dimensions 3x64x64"]],
  ["a binding of 11", 2, ["Batch: Explicit", "Input binding for x with dimensions 2x3x8x8 and type fp16 is created."]],
  ["a shape of 11", 7, ["Input inference shape : x=7x3x8x8"]],
  [
    "a small first input",
    6,
    ["Input binding for k with dimensions 1 is", "Input binding for x with dimensions 6x3x8x8 is"],
  ],
  ["channels first", undefined, ["Batch: 1", "Created input binding for x with dimensions 3x64x64"]],
  [
    "rows that no output has",
    undefined,
    ["Input binding for x with dimensions 80x9 is", "Output binding for y with dimensions 5 is"],
  ],
])("the batch of %s is %s", (_, batchSize, lines) => {
  const { engine, warnings } = only(withLines(trtexecLog(1, 2), ...lines));
  expect([engine.batches[0].batchSize, warnings.length]).toEqual([batchSize ?? 1, batchSize ? 0 : 1]);
});

test("version 11's defaults are named: no copies, and a CUDA graph", () => {
  const lines = ["Input inference shape : x=1x3", "Data transfers: Disabled", "CUDA Graph: Enabled"];
  const { warnings } = only(withLines(trtexecLog(1, 2), ...lines));
  expect(warnings).toEqual([
    expect.stringContaining("--includeDataTransfers"),
    expect.stringContaining("--noCudaGraph"),
  ]);
});

test("with several streams an execution costs what the throughput shows, unless it was also timed alone", () => {
  const shared = only(onStreams(4, 2, 9.6, 400));
  expect(shared).toMatchObject({
    engine: { batches: [{ inferMs: 2.5 }] },
    warnings: [expect.stringContaining("4 streams")],
  });
  const both = only(onStreams(4, 2, 9.6, 400) + trtexecLog(2, 3));
  expect(both).toMatchObject({ engine: { batches: [{ inferMs: 3 }] }, warnings: [expect.stringContaining("800/s")] });
});

test("exported times show several streams by their overlap", () => {
  const times = Array.from({ length: 1000 }, (_, n) => ({ startComputeMs: 2 * n, computeMs: 6 }));
  const { engine, warnings } = only(JSON.stringify(times), { batchSize: 1 });
  expect([engine.batches[0].inferMs, warnings]).toEqual([expect.closeTo(2, 1), [expect.stringContaining("3 streams")]]);
});

test("a run that failed is named, and summaries without their first lines are all read", () => {
  const failed = "&&&& RUNNING TensorRT.trtexec [TensorRT v8601] # trtexec --onnx=big.onnx\n&&&& FAILED\n";
  expect(only(trtexecLog(1, 2) + failed).warnings).toEqual([expect.stringContaining("big.onnx")]);
  expect(read((trtexecLog(1, 2) + trtexecLog(4, 5)).replace(/&&&&.*/g, ""))).toHaveLength(2);
  expect(only(/GPU Compute.*/.exec(trtexecLog(1, 7))[0]).engine.batches[0].inferMs).toBe(7);
});
