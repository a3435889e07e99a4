/** Made-up pipelines to plan. */
import type { ModelCost, Random } from "@tritonsim/core";

const TENSORS = `input { name: "in" data_type: TYPE_FP32 dims: 4 }\noutput { name: "out" data_type: TYPE_FP32 dims: 4 }\n`;

/** The config of a step, with more fields. */
export function stepConfig(backend: string, fields: string): string {
  return `backend: "${backend}"\n${TENSORS}${fields}\n`;
}

/** The config of an ensemble that runs these models one after another. */
export function chainConfig(names: string[], maxBatch: number): string {
  const steps = names.map((name, index) => {
    const [from, to] = [index === 0 ? "in" : `t${index}`, index === names.length - 1 ? "out" : `t${index + 1}`];
    const maps = `input_map { key: "in" value: "${from}" } output_map { key: "out" value: "${to}" }`;
    return `  step { model_name: "${name}" model_version: -1 ${maps} }\n`;
  });
  return `platform: "ensemble"\nmax_batch_size: ${maxBatch}\n${TENSORS}ensemble_scheduling {\n${steps.join("")}}\n`;
}

/** A chain named `pipeline` of Python, ONNX Runtime and TensorRT steps with drawn costs and drawn, untuned configs. */
export function drawPipeline(random: Random, length: number, maxBatch: number) {
  const between = (low: number, high: number) => Number((low + (high - low) * random.uniform()).toFixed(2));
  const steps = Array.from({ length }, (_, index): [name: string, config: string, cost: ModelCost] => {
    const backend = ["python", "onnxruntime", "tensorrt"][Math.floor(3 * random.uniform())] ?? "python";
    const batcher = ["", "dynamic_batching { }", "dynamic_batching { max_queue_delay_microseconds: 5000 }"];
    const kind = backend === "python" ? "KIND_CPU" : "KIND_GPU";
    const fields = `max_batch_size: ${maxBatch}\n${batcher[Math.floor(3 * random.uniform())]}\ninstance_group { count: 1 kind: ${kind} }`;
    const spread = between(0.02, 0.3);
    const cost =
      backend === "python"
        ? { infer: { ms: `${between(0.2, 3)}+${between(1, 6)}n`, spread } }
        : {
            input: `${between(0.05, 0.4)}n`,
            infer: { ms: `${between(1, 5)}+${between(0.1, 1)}n`, spread },
            deviceShare: between(0.4, 1),
            instanceMemoryMb: `${between(150, 400)}+${between(5, 40)}n`,
          };
    return [`step${index + 1}`, stepConfig(backend, fields), cost];
  });
  const configs = Object.fromEntries(steps.map(([name, config]) => [name, config]));
  return {
    configs: { ...configs, pipeline: chainConfig(Object.keys(configs), 1) },
    models: Object.fromEntries(steps.map(([name, , cost]) => [name, cost])),
  };
}
