/** Small measurement files, written for the tests in the forms that the real tools use. */
import { expect } from "vitest";
import { parseRuns } from "../mod.ts";

/** The runs in one text, or in texts by path. */
export function read(files, context) {
  const named = typeof files === "string" ? { file: files } : files;
  return parseRuns(
    Object.entries(named).map(([path, text]) => ({ path, text })),
    context,
  );
}

export function only(files, context) {
  const runs = read(files, context);
  expect(runs).toHaveLength(1);
  return runs[0];
}

export const CSV = `Concurrency,Inferences/Second,Client Send,Network+Server Send/Recv,Server Queue,Server Compute Input,Server Compute Infer,Server Compute Output,Client Recv,p50 latency,p90 latency,p95 latency,p99 latency
1,79.375,100,400,50,1000,10000,1000,50,12500,13000,13500,14000
8,164.125,100,1350,23250,2000,20000,2000,50,48000,52000,54000,60000
4,165.25,100,600,5450,1500,15000,1500,50,24000,26000,27000,30000
`;

/** One model's block under `Server:` or `Composing models:`. Times are in microseconds. */
function serverBlock({ requests = 1000, inferences = requests, executions = requests, ...times }) {
  const { overhead = 20, queue = 0, input = 0, infer = 0, output = 0 } = times;
  const total = overhead + queue + input + infer + output;
  return `    Inference count: ${inferences}
    Execution count: ${executions}
    Successful request count: ${requests}
    Avg request latency: ${total} usec (overhead ${overhead} usec + queue ${queue} usec + compute input ${input} usec + compute infer ${infer} usec + compute output ${output} usec)
`;
}

/** One load level of a printout. With `steps`, `server` gives the ensemble's `total` time and `requests`, and `a:2` is a step's version 2. */
function level({ concurrency, rate, throughput, latency, late, server, steps, gpuPercent }) {
  const heading = rate ? `Request Rate: ${rate} inference requests per second` : `Request concurrency: ${concurrency}`;
  const warning = `    [WARNING] Perf Analyzer was not able to keep up with the desired request rate. ${late}% of the requests were delayed. \n`;
  const requests = server.requests ?? 1000;
  const composed = () => `    Inference count: ${server.inferences ?? requests}
    Execution count: ${requests}
    Successful request count: ${requests}
    Avg request latency: ${server.total} usec (overhead 0 usec + queue 7 usec + compute 7 usec)

  Composing models: 
${Object.entries(steps)
  .map(([name, step]) => `  ${name.replace(/:\d+$/, "")}, version: ${name.split(":")[1] ?? 1}\n${serverBlock(step)}`)
  .join("")}`;
  const metrics = `  Server Prometheus Metrics: 
    Avg GPU Utilization:
      GPU-1 : ${gpuPercent}%
    Avg GPU Power Usage:
      GPU-1 : 61.5 watts
    Max GPU Memory Usage:
      GPU-1 : 2000000000 bytes
    Total GPU Memory:
      GPU-1 : 8000000000 bytes
`;
  return `${heading}
  Client: 
    Request count: ${requests}
${late ? warning : ""}    Throughput: ${throughput} infer/sec
    Avg latency: ${latency} usec (standard deviation 900 usec)
    p50 latency: ${latency} usec
    p99 latency: ${Math.round(1.2 * latency)} usec
    Avg gRPC time: ${latency - 10} usec ((un)marshal request/response 150 usec + response wait ${latency - 160} usec)
  Server: 
${steps ? composed() : serverBlock(server)}${gpuPercent === undefined ? "" : metrics}`;
}

/** A whole printout, under its command if there is one. */
export function printout(levels, { command = "", batchSize = 1, calls = "synchronous" } = {}) {
  return `${command && `$ ${command}\n`}*** Measurement Settings ***
  Batch size: ${batchSize}
  Using ${calls} calls for inference

${levels.map(level).join("")}`;
}

/** The printout that goes with {@link CSV}. */
export const PRINTOUT = printout(
  [
    { concurrency: 1, throughput: 79.375, latency: 12600, server: { queue: 50, infer: 12000 } },
    { concurrency: 4, throughput: 165.25, latency: 24200, server: { executions: 500, queue: 5450, infer: 18000 } },
    { concurrency: 8, throughput: 164.125, latency: 48750, server: { executions: 250, queue: 23250, infer: 24000 } },
  ],
  { command: "perf_analyzer -m net -i grpc --concurrency-range 1:8" },
);

/**
 * A statistics reply. Each model has `batches` as {size: [executions, infer ms]}, and optionally `queueMs`, `rows` in
 * a request, and `serverMs`.
 */
export function statistics(models, lastInference = 1_700_000_000_000) {
  const model_stats = Object.entries(models).map(([name, { batches, queueMs = 0, rows = 1, serverMs }]) => {
    const sizes = Object.entries(batches).map(([size, [count, ms]]) => ({ size: Number(size), count, ms }));
    const sum = (read) => sizes.reduce((total, batch) => total + read(batch), 0);
    const requests = sum(({ size, count }) => (size * count) / rows);
    const inferMs = sum(({ size, count, ms }) => (size * count * ms) / rows);
    const pair = (count, ms) => ({ count, ns: Math.round(ms * 1e6) });
    return {
      name: name.replace(/:\d+$/, ""),
      version: name.split(":")[1] ?? "1",
      last_inference: lastInference,
      inference_count: requests * rows,
      execution_count: sum(({ count }) => count),
      inference_stats: {
        success: pair(requests, serverMs ? serverMs * requests : inferMs + queueMs * requests),
        fail: pair(0, 0),
        queue: pair(requests, queueMs * requests),
        compute_input: pair(requests, 0),
        compute_infer: pair(requests, inferMs),
        compute_output: pair(requests, 0),
      },
      batch_stats: sizes.map(({ size, count, ms }) => ({
        batch_size: size,
        compute_input: pair(count, 0),
        compute_infer: pair(count, count * ms),
        compute_output: pair(count, 0),
      })),
    };
  });
  return JSON.stringify({ model_stats });
}

/** A scrape after `n` requests to a model on two GPUs, each of which queued 2 ms and ran 10 ms in a batch of two. */
export function metrics(n, cpu = 0.5) {
  const both = (name, each) =>
    ["a", "b"].map((gpu) => `${name}{gpu_uuid="${gpu}",model="net",version="1"} ${(each * n) / 2}`).join("\n");
  return `# HELP nv_inference_count Number of inferences
${both("nv_inference_request_success", 1)}
${both("nv_inference_count", 1)}
${both("nv_inference_exec_count", 0.5)}
${both("nv_inference_request_duration_us", 12500)}
${both("nv_inference_queue_duration_us", 2000)}
${both("nv_inference_compute_input_duration_us", 0)}
${both("nv_inference_compute_infer_duration_us", 10000)}
${both("nv_inference_compute_output_duration_us", 0)}
nv_gpu_utilization{gpu_uuid="a"} 0.25
nv_cpu_utilization ${cpu}
`;
}

export const ANALYZER_CSV = `Model,Batch,Concurrency,Model Config Path,Instance Group,Max Batch Size,Satisfies Constraints,Throughput (infer/sec),p99 Latency (ms)
net,1,8,net_config_0,2:GPU,4,Yes,250.3,40.5
net,1,1,net_config_0,2:GPU,4,Yes,80.0,14.0
net,1,8,net_config_default,1:GPU,8,Yes,164.1,60.0
`;

export const ANALYZER_GPU_CSV = `Model,GPU UUID,Batch,Concurrency,Model Config Path,Instance Group,GPU Memory Usage (MB),GPU Utilization (%)
net,GPU-1,1,8,net_config_0,2:GPU,1500.5,75.0
`;

const variant = { variant_name: "net_config_0", model_config: { name: "net", backend: "python", maxBatchSize: 4 } };
const figures = { perf_throughput: 250.27, perf_latency_avg: 32, perf_latency_p99: 40.52, perf_server_queue: 15 };
const measurement = {
  _model_specific_pa_params: { "batch-size": 1, "concurrency-range": 8 },
  _non_gpu_data: Object.entries(figures).map(([tag, _value]) => [tag, { _value }]),
};

export const CHECKPOINT = JSON.stringify({
  "ResultManager.results": {
    _results: {
      net: {
        net_config_0: [
          { _model_run_configs: [{ _model_name: "net", _model_config_variant: variant }] },
          { "net_config_0 -m net -i grpc": { _model_config_measurements: [measurement] } },
        ],
      },
    },
  },
});

/** Four windows of a second. In the last three, requests of 10, 20 ... 60 ms end; the first holds a slow start. */
export const PROFILE_EXPORT = JSON.stringify({
  experiments: [
    {
      experiment: { mode: "concurrency", value: 2 },
      requests: [
        { timestamp: 0, response_timestamps: [9e8] },
        ...[1, 2, 3, 4, 5, 6].map((n) => ({
          timestamp: 5e8 * (n + 1),
          response_timestamps: [5e8 * (n + 1) + n * 1e7],
        })),
      ],
      window_boundaries: [0, 1e9, 2e9, 3e9, 4e9],
    },
  ],
});

export function trtexecLog(batchSize, ms) {
  const line = (name, mean) => `[I] ${name}: min = 0.01 ms, max = 99 ms, mean = ${mean} ms, median = 0.02 ms`;
  return `&&&& RUNNING TensorRT.trtexec [TensorRT v100300] # trtexec --loadEngine=net.plan
[I] Inference Streams: 1
[I] Input binding for images with dimensions ${batchSize}x3x64x64 is created.
[I] Timing trace has 500 queries over 3.001 s
[I] === Performance summary ===
${line("Enqueue Time", 0.3)}
${line("H2D Latency", 0.5)}
${line("GPU Compute Time", ms)}
${line("D2H Latency", 0.1)}
`;
}

/** The records of a traced request. Times are in milliseconds; without `infer` it is an ensemble's, and takes `total`. */
export function traceRecords({ id, model, version = 1, parent, start, queue = 0, infer, total = queue + infer + 2.5 }) {
  const executed = {
    COMPUTE_START: 0,
    COMPUTE_INPUT_END: 1.5,
    COMPUTE_OUTPUT_START: 1.5 + infer,
    COMPUTE_END: 2 + infer,
  };
  const moments = [
    ["REQUEST_START", 0],
    ["QUEUE_START", 0],
    ...(infer === undefined ? [] : Object.entries(executed).map(([name, ms]) => [name, queue + ms])),
    ["REQUEST_END", total],
  ];
  return [
    { id, model_name: model, model_version: version, parent_id: parent },
    ...moments.map(([name, ms]) => ({ id, timestamps: [{ name, ns: Math.round((start + ms) * 1e6) }] })),
  ];
}

/** A table as Model Analyzer prints it. */
export function padded(csv) {
  const rows = csv
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  const width = (column) => Math.max(...rows.map((cells) => cells[column].length)) + 2;
  return rows.map((cells) => `${cells.map((cell, column) => cell.padEnd(width(column))).join(" ")}\n`).join("");
}
