/** Configs, and short ways to explain some texts. */
import { parseRepository, parseRuns } from "@tritonsim/core";
import { explain } from "../mod.ts";

export function explainTexts(texts, configs, options) {
  const files = [texts].flat().map((text, index) => ({ path: `file${index}`, text }));
  return explain(parseRuns(files, { repository: configs && parseRepository(configs) }), options);
}

export function model(backend, count, extra = "") {
  const kind = backend === "python" ? "KIND_CPU" : "KIND_GPU";
  const tensors = 'input { name: "i" data_type: TYPE_FP32 dims: 4 } output { name: "o" data_type: TYPE_FP32 dims: 4 }';
  return `backend: "${backend}" ${tensors} instance_group { count: ${count} kind: ${kind} } ${extra}`;
}

export function ensemble(...steps) {
  return `platform: "ensemble" ensemble_scheduling { ${steps.map((name) => `step { model_name: "${name}" }`).join(" ")} }`;
}

export const within = (value, share = 0.02) => ({ asymmetricMatch: (actual) => Math.abs(actual / value - 1) <= share });
export const finding = (explanation, rule) => explanation.findings.find((one) => one.rule === rule);
export const gauges = (cpu, gpu) => `nv_cpu_utilization ${cpu}\nnv_gpu_utilization{gpu_uuid="a"} ${gpu}\n`;
