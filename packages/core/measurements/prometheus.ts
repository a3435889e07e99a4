/** Scrapes of Triton's `/metrics` (core `metrics.cc`). A file may hold several, one after another. */

import { definedFields } from "../collections.ts";
import { quoted } from "../format.ts";
import { errorAt, plainNumber, type TextFile } from "../tables/mod.ts";
import { addTo, type Counter, type Counters } from "./counters.ts";
import type { Reading } from "./reading.ts";
import type { GpuMeasurement } from "./run.ts";

const COUNTERS: Record<string, Counter> = {
  nv_inference_request_success: "requests",
  nv_inference_request_failure: "failures",
  nv_inference_count: "inferences",
  nv_inference_exec_count: "executions",
  nv_cache_num_hits_per_model: "cacheHits",
  nv_cache_num_misses_per_model: "cacheMisses",
  nv_inference_request_duration_us: "serverMs",
  nv_inference_queue_duration_us: "queueMs",
  nv_inference_compute_input_duration_us: "inputMs",
  nv_inference_compute_infer_duration_us: "inferMs",
  nv_inference_compute_output_duration_us: "outputMs",
};

const GPU_GAUGES: Record<string, Exclude<keyof GpuMeasurement, "id">> = {
  nv_gpu_utilization: "utilization",
  nv_gpu_memory_used_bytes: "memoryUsedBytes",
  nv_gpu_memory_total_bytes: "memoryTotalBytes",
};

const SAMPLE = /^[ \t]{0,20}(nv_\w{1,80})(?=[{ \t])(.*)$/gm;

interface Sample {
  name: string;
  labels: Map<string, string>;
  value: number;
}

/** The samples that matter here, a list for each scrape: a series that comes again starts the next one. */
function scrapesOf(file: TextFile): Sample[][] {
  const scrapes: Sample[][] = [];
  let seen = new Set<string>();
  for (const { 0: line, 1: name = "", 2: rest = "", index } of file.text.matchAll(SAMPLE)) {
    if (!COUNTERS[name] && !GPU_GAUGES[name] && name !== "nv_cpu_utilization") continue;
    const labelText = rest.slice(0, rest.lastIndexOf("}") + 1);
    const [figure = ""] = rest.slice(labelText.length).trim().split(/\s/);
    // A gauge that the driver could not read is NaN.
    if (figure.toLowerCase() === "nan" && !COUNTERS[name]) continue;
    const value = plainNumber(figure);
    const pairs = labelText.slice(0, 4000).matchAll(/\b(\w+)="((?:[^"\\]|\\.)*)"/g);
    const labels = new Map([...pairs].map(([, key = "", text = ""]) => [key, text.replace(/\\(.)/g, "$1")]));
    if (value === undefined || (COUNTERS[name] && !labels.has("model"))) {
      const fix = "Save the scrape again, with each sample on one line";
      throw errorAt(file, index, `Cannot read the sample ${quoted(line.trim())}`, fix);
    }
    if (scrapes.length === 0 || seen.has(name + labelText)) {
      scrapes.push([]);
      seen = new Set();
    }
    seen.add(name + labelText);
    scrapes.at(-1)?.push({ name, labels, value });
  }
  return scrapes;
}

/** A model on several GPUs has a series for each, and its failures one for each reason. */
function countersOf(path: string, samples: Sample[]): Counters[] {
  const models = new Map<string, Counters>();
  for (const { name, labels, value } of samples) {
    const counter = COUNTERS[name];
    if (!counter) continue;
    const [model = "", version = ""] = [labels.get("model"), labels.get("version")];
    const key = `${version} ${model}`;
    const counters: Counters = models.get(key) ?? { source: "metrics", path, model, version, totals: new Map() };
    if (counter === "requests" && labels.get("gpu_uuid")) counters.gpuCount = (counters.gpuCount ?? 0) + 1;
    models.set(key, counters);
    addTo(counters.totals, counter, name.endsWith("_us") ? value / 1000 : value);
  }
  return [...models.values()];
}

function gaugesOf(samples: Sample[]): Reading["gauges"] {
  const gpus = new Map<string, GpuMeasurement>();
  for (const { name, labels, value } of samples) {
    const [field, id = ""] = [GPU_GAUGES[name], labels.get("gpu_uuid")];
    // A model's series name their GPUs even where the gauges were not saved.
    if (field || id) gpus.set(id, { ...gpus.get(id), id, ...(field && { [field]: value }) });
  }
  const cpuUtilization = samples.find(({ name }) => name === "nv_cpu_utilization")?.value;
  return definedFields({ gpus: gpus.size > 0 ? [...gpus.values()] : undefined, cpuUtilization });
}

/** Reads Prometheus scrapes, or returns undefined if the text holds none. */
export function readPrometheus(file: TextFile): Reading | undefined {
  const scrapes = scrapesOf(file);
  const last = scrapes.at(-1);
  return last && { counters: scrapes.flatMap((samples) => countersOf(file.path, samples)), gauges: gaugesOf(last) };
}
