/** Measures, calibrates, plans and writes the plan, by the command. Then it puts the planned load on the planned configs. */
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { formatNumber } from "@tritonsim/core";
import { expect } from "vitest";
import { scratch, testIf, tritonsim } from "../../../tests/support/mod.ts";
import { sourceFromEnvironment } from "../server/mod.ts";

const source = sourceFromEnvironment();
const test = testIf(source !== undefined && source.kind !== "url", "it needs TRITON_BIN or TRITON_CONTAINER");

const TENSORS = `max_batch_size: 8
  input { name: "IN" data_type: TYPE_FP32 dims: 4 }
  output { name: "OUT" data_type: TYPE_FP32 dims: 4 }`;

const SLEEPER = readFileSync(join(import.meta.dirname, "models/sleeper/1/model.py"), "utf8");

const CALLER = `import time
import triton_python_backend_utils as pb

class TritonPythonModel:
    def execute(self, requests):
        responses = []
        for request in requests:
            time.sleep(0.008)
            call = pb.InferenceRequest(model_name="net", requested_output_names=["OUT"], inputs=request.inputs())
            responses.append(pb.InferenceResponse(call.exec().output_tensors()))
        return responses
`;

function pythonModel(name, code, parameters = {}) {
  const lines = Object.entries(parameters).map(
    ([key, value]) => `parameters { key: "${key}" value { string_value: "${value}" } }`,
  );
  const config = ['backend: "python"', TENSORS, "dynamic_batching {}", "instance_group { kind: KIND_CPU }", ...lines];
  return { [`models/${name}/config.pbtxt`]: config.join("\n"), [`models/${name}/1/model.py`]: code };
}

const sleeper = (name, base, item) => pythonModel(name, SLEEPER, { base_ms: base, item_ms: item, busy: "no" });
const step = (model, from, to) =>
  `step { model_name: "${model}" model_version: -1 input_map { key: "IN" value: "${from}" } output_map { key: "OUT" value: "${to}" } }`;

const CASES = [
  { name: "a batcher", model: "net", limitMs: 200, files: sleeper("net", 30, 8) },
  {
    name: "an ensemble",
    model: "chain",
    limitMs: 250,
    files: {
      ...sleeper("prepare", 2, 12),
      ...sleeper("net", 25, 4),
      "models/chain/config.pbtxt": `platform: "ensemble" ${TENSORS}
        ensemble_scheduling { ${step("prepare", "IN", "x")} ${step("net", "x", "OUT")} }`,
      "models/chain/1/.keep": "",
    },
  },
  {
    name: "a BLS pipeline",
    model: "caller",
    limitMs: 200,
    files: { ...pythonModel("caller", CALLER), ...sleeper("net", 12, 2) },
  },
];

for (const { name, model, limitMs, files } of CASES) {
  test(`the plan for ${name} keeps its p99 under Poisson traffic`, () => {
    const cwd = scratch(files);
    const run = (line) => {
      const { status, stdout, stderr } = tritonsim([...line.split(" "), "--json"], { cwd });
      expect(status, stderr).toBe(0);
      return JSON.parse(stdout);
    };
    const subject = `models -m ${model}`;
    const poisson = "--request-distribution poisson";
    run(`measure ${subject} --concurrency-range 1,4,16 -o run`);
    run(`calibrate run --host-cores ${availableParallelism()} -o profile.yaml`);
    const { finalists } = run(
      `plan ${subject} --profile profile.yaml ${poisson} --slo p99=${limitMs} --max-instances 3 --write`,
    );
    const [{ load, point, changes }] = finalists;
    const { points } = run(
      `measure ${subject} ${poisson} --request-rate-range ${load.requestRate} --requests 5000 -o planned`,
    );
    const [promised, measured] = [point, points[0]].map(({ latencyMs }) => formatNumber(latencyMs.p99));
    console.log(
      `${name}, ${load.requestRate}/s with ${changes.join("; ")}: promised ${promised}, measured ${measured}`,
    );
    expect(points[0].latencyMs.p99).toBeLessThanOrEqual(limitMs);
  });
}
