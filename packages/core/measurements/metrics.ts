/** The names of Triton's metrics (core `metrics.cc`), and the labels of a sample. */
import type { Counter } from "./counters.ts";

export const COUNTERS: ReadonlyMap<string, Counter> = new Map([
  ["nv_inference_request_success", "requests"],
  ["nv_inference_request_failure", "failures"],
  ["nv_inference_count", "inferences"],
  ["nv_inference_exec_count", "executions"],
  ["nv_cache_num_hits_per_model", "cacheHits"],
  ["nv_cache_num_misses_per_model", "cacheMisses"],
  ["nv_inference_request_duration_us", "serverMs"],
  ["nv_inference_queue_duration_us", "queueMs"],
  ["nv_inference_compute_input_duration_us", "inputMs"],
  ["nv_inference_compute_infer_duration_us", "inferMs"],
  ["nv_inference_compute_output_duration_us", "outputMs"],
] as const);

export type GpuGauge = "utilization" | "memoryUsedBytes" | "memoryTotalBytes";

export const GPU_GAUGES: ReadonlyMap<string, GpuGauge> = new Map([
  ["nv_gpu_utilization", "utilization"],
  ["nv_gpu_memory_used_bytes", "memoryUsedBytes"],
  ["nv_gpu_memory_total_bytes", "memoryTotalBytes"],
] as const);

export const CPU_GAUGE = "nv_cpu_utilization";

/** Every metric that is read. */
export const METRICS: readonly string[] = [...COUNTERS.keys(), ...GPU_GAUGES.keys(), CPU_GAUGE];

/** A counter's value in the unit of its {@link Counter}. */
export function counterValue(metric: string, value: number): number {
  return metric.endsWith("_us") ? value / 1000 : value;
}

/** The labels in `{a="1",b="2"}`. */
export function parseLabels(text: string): Map<string, string> {
  const pairs = text.slice(0, 4000).matchAll(/\b(\w+)="((?:[^"\\]|\\.)*)"/g);
  return new Map([...pairs].map(([, key = "", value = ""]) => [key, value.replace(/\\(.)/g, "$1")]));
}
