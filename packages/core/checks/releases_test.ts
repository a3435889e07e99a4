import { expect, test } from "vitest";
import { scratch } from "../../../tests/support/mod.ts";
import { readRepository } from "../files/mod.ts";
import { checkRepository } from "./check.ts";

/** The errors and warnings for one model, whose other files are given by path. */
function problemsOf(config, files, tritonVersion, options = {}) {
  const paths = Object.entries({ "config.pbtxt": config, ...files }).map(([path, content]) => [`m/${path}`, content]);
  const { problems } = checkRepository(readRepository(scratch(Object.fromEntries(paths)), { tritonVersion }), options);
  return problems
    .filter(({ severity }) => severity !== "note")
    .map(({ severity, message }) => `${severity}: ${message}`);
}

const parameter = (key, value) => `parameters { key: "${key}" value { string_value: "${value}" } }`;
const spread = (gpus, kind = "MODEL") =>
  `backend: "tensorrt" instance_group { kind: KIND_${kind} } ${parameter("enable_multi_device", "True")} ${parameter("multi_device_gpus", gpus)}`;
const [PT2, PLAN, GRAPH] = ["model.pt2", "model.plan", "model.graphdef"].map((name) => ({ [`1/${name}`]: "" }));

test.each([
  ['backend: "tensorflow"', GRAPH, undefined, /^warning.*since 25.03/],
  ['backend: "tensorflow"', GRAPH, "25.03", /^warning.*since 25.03/],
  ['backend: "tensorflow"', GRAPH, "25.02", undefined],
  ['platform: "torch_aoti"', PT2, undefined, /^warning.*needs Triton 26.03/],
  ['platform: "torch_aoti" backend: "pytorch"', PT2, "26.02", /^error.*needs Triton 26.03/],
  ["max_batch_size: 0", PT2, "26.03", undefined],
  ['backend: "pytorch"', PT2, "26.03", /^warning: Cannot find the model's file "1\/model.pt"/],
  [spread("0, 1"), PLAN, "26.06", undefined],
  [spread("0,1"), PLAN, "26.05", /^error.*needs Triton 26.06/],
  [spread("0"), PLAN, "26.06", /^error.*two or more/],
  [spread("0,1", "GPU"), PLAN, "26.06", /^error.*needs KIND_MODEL/],
  [spread("0,1", "GPU"), PLAN, "26.05", undefined],
  [
    `${spread("0,1")} ${parameter("multi_device_per_rank_engines", "1")}`,
    { "1/model.plan.rank0": "" },
    "26.06",
    /rank1/,
  ],
  ['backend: "tensorrt" instance_group { kind: KIND_MODEL }', PLAN, "26.06", /^error: TensorRT runs only on a GPU/],
  ['backend: "tensorrt" runtime: "libtriton_tensorrt.so"', PLAN, "23.12", /^error: runtime needs Triton 24.01/],
])("%s with %j on %s", (config, files, release, expected) => {
  expect(problemsOf(config, files, release)).toEqual(expected ? [expect.stringMatching(expected)] : []);
});

test("max_inflight_requests is unknown before 25.11, and is shared among requests from 26.04 on", () => {
  const config = 'platform: "ensemble" ensemble_scheduling { max_inflight_requests: 2 }';
  const on = (release) =>
    problemsOf(config, { "1/": "" }, release)
      .filter((text) => /Triton 2/.test(text))
      .join();
  expect(["25.10", "26.03", "26.04"].map(on)).toEqual([
    expect.stringMatching(/^error/),
    "",
    expect.stringMatching(/^warning/),
  ]);
});

const warmup = (file, type = "FP16") =>
  `backend: "identity" max_batch_size: 4 model_warmup { batch_size: 4 inputs { key: "x" value { data_type: TYPE_${type} dims: [3, 5] input_data_file: "${file}" } } }`;
const state = `backend: "identity" sequence_batching { state { input_name: "a" output_name: "b" data_type: TYPE_INT32 dims: 8
  initial_state { name: "s" data_type: TYPE_INT32 dims: 8 data_file: "x/s.bin" } } }`;
const bytes = (path, count) => ({ "1/": "", [path]: "x".repeat(count) });

test.each([
  ["of one item, whatever the batch", warmup("a/b/c.raw"), bytes("warmup/a/b/c.raw", 30), undefined],
  ["one byte short", warmup("a/b/c.raw"), bytes("warmup/a/b/c.raw", 29), /^error.* 29 bytes, and its tensor needs 30/],
  ["of strings, which have no fixed size", warmup("c", "STRING"), bytes("warmup/c", 1), undefined],
  ["in a folder that is absent", warmup("a/c"), bytes("warmup/c", 30), /^error: Cannot find the file "warmup\/a\/c"/],
  ["absent from a deep folder", warmup("a/b/c"), bytes("warmup/a/b/d", 30), /^error: Cannot find/],
  ["that is a folder", warmup("a"), bytes("warmup/a/b", 30), /^error: Cannot find/],
  ["below the folders that are listed", warmup("a/b/c/d/e"), bytes("warmup/a/b/c/d/e", 30), undefined],
  ["of an initial state", state, bytes("initial_state/x/s.bin", 31), /^error.* needs 32/],
])("a data file %s", (_, config, files, expected) => {
  expect(problemsOf(config, files)).toEqual(expected ? [expect.stringMatching(expected)] : []);
});
