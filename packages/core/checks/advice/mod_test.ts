import { expect, test } from "vitest";
import { parseRepository } from "../../repository/repository.ts";
import { applySettings } from "../../repository/settings.ts";
import { checkRepository } from "../check.ts";

const tensor = (side, name, type, dims) => `${side} { name: "${name}" data_type: TYPE_${type} dims: [${dims}] }\n`;
const stage = (backend, rest) => `backend: "${backend}" max_batch_size: 8 dynamic_batching {}\n${rest}`;
const step = (model, from, to) =>
  `step { model_name: "${model}" model_version: -1 input_map { key: "I" value: "${from}" } output_map { key: "O" value: "${to}" } }`;
const PIXELS = tensor("input", "I", "UINT8", "640, 640, 3");
const RESULT = tensor("output", "O", "FP32", "4");

/** A detector, then a Python step that calls a third model. Nothing is wrong with it. */
function pipeline(callee = '"reid"') {
  return parseRepository([
    {
      name: "all",
      text: `platform: "ensemble" max_batch_size: 4 ${PIXELS}${RESULT}ensemble_scheduling { ${step("detect", "I", "t")} ${step("post", "t", "O")} }`,
    },
    { name: "detect", text: stage("onnxruntime", PIXELS + tensor("output", "O", "FP32", "100, 4")) },
    {
      name: "post",
      text: stage(
        "python",
        `${tensor("input", "I", "FP32", "100, 4")}${RESULT}instance_group { count: 2 kind: KIND_CPU }`,
      ),
      python: [{ file: "post/1/model.py", text: `\nInferenceRequest(model_name=${callee})` }],
    },
    { name: "reid", text: stage("tensorrt", tensor("input", "I", "FP32", "3, 8, 8") + RESULT) },
  ]);
}

function adviceFor(settings, options = {}, callee = undefined) {
  const { problems } = checkRepository(applySettings(pipeline(callee), settings), options);
  return problems.map(({ model, severity, rule, message }) => `${model} ${severity} ${rule}: ${message}`);
}

const costs = (models, host = {}) => ({ profile: { version: 1, models, host } });
const timed = (postMs) => costs({ detect: { infer: "10n" }, post: { infer: `${postMs}n`, calls: [] } });
const calling = (rows) => costs({ post: { calls: [{ model: "reid", rows }] } });
const footprints = (gpuMemoryMb) =>
  costs({ detect: { instanceMemoryMb: "200+100n" }, reid: { instanceMemoryMb: 500 } }, { gpuMemoryMb });
const delay = (model, ms) => `${model}.dynamic_batching.max_queue_delay_microseconds=${1000 * ms}`;
const pinned = (detect, post) => [
  `detect.instance_group.gpus=${detect}`,
  "reid.instance_group.gpus=0",
  `post.instance_group={ count: 2 kind: KIND_GPU gpus: ${post} }`,
  "post.parameters.FORCE_CPU_ONLY_INPUT_TENSORS.string_value=no",
];
const BIG = ["detect.output.dims=[100000, 4]", "post.input.dims=[100000, 4]"];
const FLOATS = ["all.input.data_type=TYPE_FP32", "detect.input.data_type=TYPE_FP32"];
const TENSORRT = "detect.optimization.execution_accelerators.gpu_execution_accelerator.name=tensorrt";
const warm = (index, size) =>
  `detect.model_warmup[${index}]={ batch_size: ${size} inputs { key: "I" value { data_type: TYPE_UINT8 dims: [640, 640, 3] zero_data: true } } }`;
const SEQUENCES = ["post.dynamic_batching=none", "post.sequence_batching={}"];
const QUEUE = (model) => `${model}.dynamic_batching.default_queue_policy.max_queue_size=9`;
const LIMITER = "detect.instance_group.rate_limiter.priority=1";
const CLOSED = { ignore: ["unbounded-queue", "queue-policy-stall"] };

test.each([
  [["detect.dynamic_batching=none"], {}, /^detect warning batching-off/],
  [["reid.max_batch_size=1"], {}, /^reid warning batching-off: .* merges nothing/],
  [
    ["reid.max_batch_size=0", "reid.input.dims[0]=-1", "reid.output.dims=[-1, 4]"],
    {},
    /^reid note batching-off: Every tensor/,
  ],
  [["post.input.dims[0]=-1"], {}, /^post note variable-shape-batching/],
  [["reid.input.dims=-1", "reid.input.data_type=TYPE_UINT8"], {}, /^reid warning variable-shape-batching/],
  [
    [delay("detect", 10), delay("reid", 16)],
    { sloMs: 100 },
    /^reid warning queue-delay-budget: .* waits 26.0 ms .* 16.0 ms of it here/,
  ],
  [[delay("detect", 200)], {}, /^detect warning queue-delay-budget/],
  [["detect.dynamic_batching.preferred_batch_size=[4, 8]"], {}, /^detect note preferred-size-unjustified: .*\[4\]/],
  [
    ["reid.instance_group.gpus=0", "detect.instance_group.count=2"],
    { gpus: 4 },
    /^detect note instances-per-gpu: .* 8 instances/,
  ],
  [["post.instance_group.count=1"], {}, /^post note python-single-instance/],
  [["post.instance_group.count=1"], timed(11), /^post warning python-single-instance/],
  [BIG, {}, /^all note python-host-copy: .* 1.60 MB/],
  [FLOATS, {}, /^all note heavy-payload: .* 4.92 MB .* 25.4 a second/],
  [[], { ...CLOSED, cameras: 10, fps: 10, linkGbps: 1 }, /^all warning heavy-payload: .* 98% of a 1 Gbit/],
  [[], calling({ weights: { 1: 9, 40: 1 } }), /^post warning fanout-over-batch: .* 40 rows/],
  [[], calling({ poisson: 1 }), /^post note fanout-over-batch: .* no rows/],
  [[], { requestRate: 10 }, /^detect note unbounded-queue/],
  [
    [QUEUE("post")],
    { ...timed(1), requestRate: 10, entry: "all", ignore: ["queue-policy-stall"] },
    /^detect note unbounded-queue: .*slowest stage, "detect"/,
  ],
  [pinned("[0, 1]", "[0, 1]"), {}, /^all note cross-gpu-ensemble: About 50%/],
  [pinned(0, 1), {}, /^all note cross-gpu-ensemble: About 100%/],
  [["detect.instance_group.kind=KIND_CPU"], {}, /^detect warning cpu-oversubscribed: Each of 2/],
  [["post.instance_group.count=5"], { hostCores: 4 }, /^post warning cpu-oversubscribed: .* 5 threads on 4 cores/],
  [
    ["detect.instance_group.count=3"],
    footprints(4000),
    /^detect warning memory-budget: .* 3500 MB .* less than 15% free/,
  ],
  [[...BIG], { sharedMemoryMb: 26, ignore: ["python-host-copy"] }, /^post warning memory-budget: .* 26.4 MB/],
  [[TENSORRT, warm(0, 1)], {}, /^detect warning warmup-gap: Warm-up covers 1 of 8/],
  [SEQUENCES, { cameras: 17 }, /^post warning sequence-slots: 17 streams share 16 slots/],
  [SEQUENCES, { fps: 2 }, /^post warning sequence-slots: .* 1000 ms .* 500 ms apart/],
  [[QUEUE("detect")], {}, /^detect note queue-policy-stall/],
  [[LIMITER], {}, /^detect note needs-server-flag/],
  [[LIMITER], { rateLimit: false }, /^detect warning needs-server-flag/],
  [["reid.response_cache.enable=true"], {}, /^reid note needs-server-flag/],
  [["reid.parameters.a.string_value=$" + "{path}"], {}, /^reid warning unfilled-placeholder: .*: path$/],
])("%j with %j gives %s", (settings, options, expected) => {
  expect(adviceFor(settings, options)).toEqual([expect.stringMatching(expected)]);
});

test.each([
  [[], {}],
  [["reid.dynamic_batching=none"], {}],
  [["post.input.dims[0]=-1", "post.input.allow_ragged_batch=true"], {}],
  [[delay("detect", 10), delay("reid", 15)], { sloMs: 100 }],
  [
    ["detect.dynamic_batching.preferred_batch_size=4"],
    costs({ detect: { infer: { ms: { 4: 10, 8: 20 }, steps: true } } }),
  ],
  [["post.instance_group.count=1"], timed(9)],
  [[...BIG, "post.parameters.FORCE_CPU_ONLY_INPUT_TENSORS.string_value=no"], {}],
  [FLOATS, { ...CLOSED, requestRate: 100, linkGbps: 10 }],
  [[], calling(8)],
  [[QUEUE("detect")], { requestRate: 10, ignore: ["queue-policy-stall"] }],
  [pinned(1, 1), {}],
  [["detect.instance_group.kind=KIND_CPU", "detect.parameters.intra_op_thread_count.string_value=3"], { hostCores: 8 }],
  [["detect.instance_group.count=2"], footprints(4000)],
  [[TENSORRT, warm(0, 1), warm(1, 8)], {}],
  [SEQUENCES, { ...CLOSED, cameras: 16, fps: 10 }],
  [[LIMITER, "reid.response_cache.enable=true"], { rateLimit: true, responseCache: true }],
])("%j with %j gives nothing", (settings, options) => {
  expect(adviceFor(settings, options)).toEqual([]);
});

test.each([
  ['"ried"', /^post warning bls-graph: The model calls "ried"/],
  ["unknown()", /^post note bls-graph: Cannot tell/],
  ['"all"', /^post warning bls-graph: .*post -> all -> post/],
])("a call to %s gives %s, at its line of Python, until the profile declares the calls", (callee, expected) => {
  expect(adviceFor([], {}, callee)).toEqual([expect.stringMatching(expected)]);
  expect(checkRepository(pipeline(callee)).problems).toMatchObject([{ file: "post/1/model.py", line: 2 }]);
  expect(adviceFor([], calling(1), callee)).toEqual([]);
});
