import { join } from "node:path";
import { expect, test } from "vitest";
import { SHARED, sharedTest } from "../../../tests/support/mod.ts";
import { readRuns } from "../files/mod.ts";
import { only, read, statistics, traceRecords } from "./testdata/samples.ts";

const file = (...requests) => JSON.stringify(requests.flatMap(traceRecords));
/** An ensemble's request, whose one step calls another model. Triton writes the children first. */
const nested = (id, start) => [
  { id: id + 2, parent: id + 1, model: "callee", start: start + 3, queue: 1, infer: 4 },
  { id: id + 1, parent: id, model: "step", start, queue: 0.5, infer: 20 },
  { id, model: "pipe", start, total: 24 },
];

test("rotated files give each request with its children, and each model's means", () => {
  const run = only({ "t.json.10": file(...nested(4, 900)), "t.json.9": file(...nested(1, 100)) });
  const callee = { model: "callee", queueMs: 1, execution: { startMs: 104, inputMs: 1.5, inferMs: 4, outputMs: 0.5 } };
  expect(run.traces).toMatchObject([
    { model: "pipe", startMs: 100, serverMs: 24, children: [{ model: "step", children: [callee] }] },
    { startMs: 900 },
  ]);
  expect(run.settings).toEqual({ model: "pipe", callees: ["callee"] });
  expect(run.totals.get("pipe")).toEqual({ requests: 2, serverMs: 24, requestsPerEntry: 1 });
  expect(run.totals.get("step")).toMatchObject({ queueMs: 0.5, computeMs: 22, overheadMs: 0.5 });
  expect([run.totalSeconds, run.totals.get("step").meanBatchSize]).toEqual([undefined, undefined]);
});

test("requests that start to compute together were one batch", () => {
  const requests = [0, 1, 2, 50].map((start, id) => ({
    id,
    model: "m",
    start,
    queue: start < 9 ? 5 - start : 0,
    infer: 8,
  }));
  expect(only(file(...requests)).totals.get("m").meanBatchSize).toBe(2);
});

test("a file is read while the server still writes it, after a restart, and laid out for reading", () => {
  const [one, two] = [file(...nested(1, 100)), file(...nested(1, 7))];
  expect(only(one.slice(0, -1)).traces).toEqual(only(JSON.stringify(JSON.parse(one), null, 2)).traces);
  expect(only(one + two).traces.map(({ startMs, children }) => [startMs, children.length])).toEqual([
    [7, 1],
    [100, 1],
  ]);
  const backwards = JSON.parse(one).map((record) => Object.fromEntries(Object.entries(record).reverse()));
  expect(only(JSON.stringify(backwards)).traces).toEqual(only(one).traces);
  const { warnings } = only((one + two).slice(0, -9));
  expect(warnings.join()).toMatch(/cut short.*1 trace of pipe/);
});

test("a request that never ran is left out of the means, with a warning", () => {
  const run = only(file({ id: 1, model: "m", start: 0, infer: 8 }, { id: 2, model: "m", start: 1, total: 500 }));
  expect([run.totals.get("m").serverMs, run.warnings[1]]).toEqual([10.5, expect.stringContaining("1 request to m")]);
});

test("counters, which hold every request, win over the sample", () => {
  const run = only({ trace: file(...nested(1, 0)), stats: statistics({ step: { batches: { 1: [70, 5] } } }) });
  expect([run.totals.get("step").requests, run.traces.length]).toEqual([70, 1]);
});

test("the names and the order of fields of early releases are read", () => {
  const times = {
    "request handler start": 0,
    "queue start": 1,
    "compute start": 3,
    "compute end": 10,
    "request handler end": 11,
  };
  const timestamps = Object.entries(times).map(([name, ms]) => ({ name, ns: 1e6 * ms }));
  const { totals } = only(JSON.stringify([{ timestamps, model_name: "m", model_version: -1, id: 4 }]));
  expect(totals.get("m")).toMatchObject({ queueMs: 2, computeMs: 7, serverMs: 11 });
});

test("the summaries of one model under two protocols add up", () => {
  const summary = (count, us) =>
    `Summary for m (1): trace count = ${count}\nGRPC infer request (avg): 9999us\n\tHandler (avg): ${us + 500}us\n\t\tQueue (avg): 250.0us\n\t\t\tInfer (avg): ${us}us\n`;
  expect(only(summary(1, 8000) + summary(3, 4000)).totals.get("m")).toMatchObject({
    requests: 4,
    queueMs: 0.25,
    inferMs: 5,
    serverMs: 5.5,
  });
});

test("a trace of tensors alone says which level to use", () => {
  const text = '[{"id":1,"model_name":"m","model_version":1},{"id":1,"activity":"TENSOR_QUEUE_INPUT","tensor":{}}]';
  expect(() => read(text)).toThrow(expect.objectContaining({ fix: expect.stringContaining("TIMESTAMPS") }));
});

sharedTest("a real server's traces agree with its counters", () => {
  const folder = join(SHARED, "truth/sweeps/ensemble-chain/production");
  const [[sampled], [counted]] = ["traces", "metrics"].map((part) => readRuns([join(folder, part)]));
  expect(sampled.traces.map(({ children }) => children.map(({ model }) => model).join())).toEqual(
    Array(80).fill("first,second,third"),
  );
  for (const [name, { serverMs }] of counted.totals) {
    expect(Math.abs(sampled.totals.get(name).serverMs / serverMs - 1)).toBeLessThan(0.2);
  }
});
