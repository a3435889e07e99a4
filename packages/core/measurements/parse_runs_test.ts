import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { InputError } from "../errors.ts";
import { parseRepository } from "../repository/mod.ts";
import { MAX_ROWS } from "./columns.ts";
import { formatPerfCsv, formatRun } from "./mod.ts";
import { MAX_RUNS } from "./parse_runs.ts";
import * as samples from "./testdata/samples.ts";

const { CSV, PRINTOUT, metrics, only, printout, read, statistics } = samples;

const STEP_CSV = `${CSV.slice(0, CSV.indexOf(",p50"))}\n1,39.6875,0,10,20,100,4000,100,0\n`;

describe("perf_analyzer's CSV", () => {
  test("is read in milliseconds, by rising load, with the mean that its columns add up to", () => {
    const { points } = only(CSV);
    expect(points.map((point) => point.concurrency)).toEqual([1, 4, 8]);
    expect(points[1]).toMatchObject({
      throughput: 165.25,
      latencyMs: { mean: 24.2, p50: 24, p90: 26, p95: 27, p99: 30 },
      entry: { queueMs: 5.45, inputMs: 1.5, inferMs: 15, outputMs: 1.5, computeMs: 18 },
    });
  });

  test("has no mean where the remainder was floored", () => {
    expect(only(CSV.replace("100,400,", "100,0,")).points[0].latencyMs.mean).toBeUndefined();
  });

  test("needs only a load and a throughput, and heeds a unit in a header", () => {
    expect(only("p95 latency (ms),Inferences/Second,Request Rate\n12.5,9.5,10\n").points).toEqual([
      { requestRate: 10, throughput: 9.5, latencyMs: { p95: 12.5 }, models: new Map() },
    ]);
  });

  test("is split where files were joined, by an added column or a repeated header", () => {
    const labelled = "gpu,note,Concurrency,Inferences/Second\nT4,a,1,10\nL4,b,1,20\nT4,c,2,15\n";
    expect(read(labelled).map(({ name, points }) => [name, points.length])).toEqual([
      ["file (T4)", 2],
      ["file (L4)", 1],
    ]);
    expect(read(CSV + CSV.replace("79.375", "99")).map(({ points }) => points[0].throughput)).toEqual([79.375, 99]);
  });

  test("is split by one of its first 50 added columns, and by no later one", () => {
    const labelledAt = (count) => {
      const row = (label) => `1,10,${"x,".repeat(count - 1)}${label}\n`;
      return read(`Concurrency,Inferences/Second,${"note,".repeat(count - 1)}gpu\n${row("T4")}${row("L4")}`);
    };
    expect(labelledAt(50)).toHaveLength(2);
    expect(labelledAt(51)).toMatchObject([{ warnings: [expect.stringContaining("appears twice")] }]);
  });

  test(`is read up to ${MAX_ROWS} rows, and refused past them`, () => {
    const table = (rows) => `Concurrency,Inferences/Second\n${"1,10\n".repeat(rows)}`;
    expect(only(table(MAX_ROWS)).points).toHaveLength(MAX_ROWS);
    expect(() => read(table(MAX_ROWS + 1))).toThrow("file:5002: The table passes the limit of 5000 rows");
  });

  test.each([
    [CSV.slice(0, -30), /file:4: This row has \d+ cells/],
    [CSV.slice(0, -3), /file:4: The p99 latency is below/],
    [CSV.replace("p50 latency", "p50 latency (days)"), /file:1: Unknown unit/],
    [CSV.split("\n")[0], /no finished measurement/],
    [CSV.replaceAll(",", " "), /no header with both/],
  ])("is refused when damaged (%#)", (text, message) => {
    expect(() => read(text)).toThrow(message);
  });
});

describe("perf_analyzer's printout", () => {
  const steps = {
    a: { queue: 3000, infer: 5000 },
    b: { requests: 500, inferences: 3000, executions: 250, infer: 900 },
  };
  const ensemble = printout(
    [{ rate: 24, throughput: "18.50", latency: 10000, late: "97.50", server: { total: 9500 }, steps, gpuPercent: 16 }],
    {
      command: `/opt/perf_analyzer -m 'my model' -b2 --request-rate-range=24 \\
  --request-distribution poisson --shape in:0:3,4 --bls-composing-models b:2 --input-data x.json | tee log`,
      batchSize: 2,
    },
  );

  test("gives the settings of its command, and of the server's", () => {
    const server = "tritonserver --model-repository=m --rate-limit execution_count --rate-limit-resource=R:2 &\n";
    expect(only(server + ensemble).settings).toMatchObject({
      model: "my model",
      batchSize: 2,
      async: false,
      distribution: "poisson",
      shapes: new Map([["in:0", [3, 4]]]),
      callees: ["b"],
      syntheticInput: false,
      rateLimit: true,
      rateLimitResources: ["R:2"],
    });
  });

  test("gives each composing model's figures, and not their sum as the entry's own", () => {
    const [point] = only(ensemble).points;
    expect(point).toMatchObject({ requestRate: 24, throughput: 18.5, lateShare: 0.975, latencyDeviationMs: 0.9 });
    expect(point.entry).toEqual({
      requests: 1000,
      inferences: 1000,
      executions: 1000,
      serverMs: 9.5,
      meanBatchSize: 1,
    });
    expect(point.models.get("b")).toMatchObject({ requestsPerEntry: 0.5, meanBatchSize: 12, inferMs: 0.9 });
    expect(point.gpus).toEqual([{ id: "GPU-1", utilization: 0.16, memoryUsedBytes: 2e9, memoryTotalBytes: 8e9 }]);
  });

  test.each([
    ["coloured", (text) => text.replace(/\d+ usec/g, "\x1b[1;32m$&\x1b[0m").replaceAll("\n", "\r\n")],
    ["prefixed by a log collector", (text) => text.replace(/^/gm, "client-1  | 2026-01-02T10:00:00Z ")],
    ["quoted in a mail", (text) => text.replace(/^ */gm, "> ")],
    ["wrapped at 80 columns", (text) => text.replace(/^( +Avg.{73})/gm, "$1\n")],
    ["run together on one line", (text) => text.replace(/\s+/g, " ")],
  ])("reads the same when %s", (_, change) => {
    expect(only(change(ensemble)).points).toEqual(only(ensemble).points);
  });

  test("may be only its closing lines", () => {
    const text =
      "Inferences/Second vs. Client p95 Batch Latency\nRequest Rate: 5, throughput: 4.9 infer/sec, latency 1500 usec";
    expect(only(text).points).toMatchObject([{ requestRate: 5, throughput: 4.9, latencyMs: { p95: 1.5 } }]);
    expect(only(text.split("\n")[1])).toMatchObject({
      points: [{ latencyMs: {} }],
      warnings: [expect.stringContaining("no heading")],
    });
  });

  test("says which level has no figures, and which did not settle", () => {
    const text = PRINTOUT.replace("concurrency: 8\n", "concurrency: 8\nWarning: Request latency is not stabilizing.\n");
    const run = only(`${text}Request concurrency: 16\nFailed to obtain stable measurement within 10 windows`);
    expect(run.points.map((point) => point.unstable)).toEqual([undefined, undefined, true]);
    expect(run.warnings).toEqual(["file: the level at concurrency 16 never became stable and has no figures"]);
  });

  test("is refused when a number is cut or rewritten", () => {
    expect(() => read(PRINTOUT.slice(0, -40))).toThrow(/file:\d+: Cannot read the sum/);
    expect(() => read(PRINTOUT.replace("79.375", "79,375"))).toThrow(/file:9: Cannot read "Throughput: 79,375/);
  });

  test("holds a run for each command whose settings differ", () => {
    const at = (concurrency, batchSize) =>
      printout([{ concurrency, throughput: 9, latency: 900, server: {} }], {
        batchSize,
        command: "perf_analyzer -m a",
      });
    const runs = read(at(1, 1) + at(2, 1) + at(4, 8));
    expect(runs.map(({ settings, points }) => [settings.batchSize, points.length])).toEqual([
      [1, 2],
      [8, 1],
    ]);
  });
});

describe("the server's counters", () => {
  const before = statistics({ net: { batches: { 1: [10, 500] } }, idle: { batches: { 1: [5, 1] } } }, 1000);
  const after = statistics({ net: { batches: { 1: [10, 500], 4: [25, 20] } }, idle: { batches: { 1: [5, 1] } } }, 2000);

  test("give what happened between two readings, in either order or in one file", () => {
    for (const files of [{ a: before, b: after }, { a: after, b: before }, `curl said:\n${before}\nthen\n${after}`]) {
      const { totals } = only(files);
      expect([...totals.keys()]).toEqual(["net"]);
      expect(totals.get("net")).toMatchObject({ requests: 100, inferMs: 20, meanBatchSize: 4 });
      expect(totals.get("net").batches).toEqual([
        { batchSize: 4, executions: 25, inputMs: 0, inferMs: 20, outputMs: 0 },
      ]);
    }
  });

  test("are taken from the last reading alone after a restart, with a warning", () => {
    const run = only({ a: after, b: statistics({ net: { batches: { 2: [3, 7] } } }, 3000) });
    expect(run.totals.get("net")).toMatchObject({ requests: 6, inferMs: 7 });
    expect(run.warnings).toEqual([expect.stringContaining("counters of net were reset")]);
    expect(only({ before: metrics(400), after: metrics(100) }).totals.get("net").requests).toBe(100);
  });

  test.each([
    ["protobuf's JSON", (text) => text.replace(/:(\d+)/g, ':"$1"').replace(/_(\w)/g, (_, c) => c.toUpperCase())],
    ["a printed Python dict", (text) => text.replaceAll('"', "'")],
  ])("read the same as %s", (_, change) => {
    expect(only(change(after)).totals).toEqual(only(after).totals);
  });

  test("count each model's requests against the entry that the configs show", () => {
    const repository = parseRepository({ e: 'ensemble_scheduling { step { model_name: "a" } }', a: "" });
    const text = statistics({ a: { batches: { 1: [30, 1] } }, e: { batches: { 1: [10, 3] } } });
    expect(only(text, { repository }).totals.get("a").requestsPerEntry).toBe(3);
  });

  test("keep a model named __proto__", () => {
    expect(only(after.replace('"net"', '"__proto__"')).totals.get("__proto__").requests).toBe(110);
  });

  test("are summed over GPUs in a scrape, whose gauges are the later ones", () => {
    for (const files of [{ x: metrics(300, 0.9), y: metrics(100, 0.1) }, metrics(100, 0.1) + metrics(300, 0.9)]) {
      const run = only(files);
      expect(run.totals.get("net")).toMatchObject({
        requests: 200,
        meanBatchSize: 2,
        queueMs: 2,
        overheadMs: 0.5,
        gpuCount: 2,
      });
      expect(run).toMatchObject({ cpuUtilization: 0.9, gpus: [{ id: "a", utilization: 0.25 }, { id: "b" }] });
    }
  });

  test("have a sample's labels read up to 4,000 characters", () => {
    const ofLength = (length) => `nv_inference_request_success${'{a="'.padEnd(length - 11, "x")}",model="m"} 5\n`;
    expect(only(ofLength(4000)).totals.get("m").requests).toBe(5);
    expect(() => read(ofLength(4001))).toThrow("file:1: Cannot read the sample");
  });

  test("are refused when cut short or wrapped", () => {
    expect(() => read(`\n${after.slice(0, -9)}`)).toThrow("file:2: The JSON that starts here is cut short");
    expect(() => read(metrics(2).replace('model="net",', "\n"))).toThrow("file:2: Cannot read the sample");
  });
});

describe("Model Analyzer's files", () => {
  const { ANALYZER_CSV, ANALYZER_GPU_CSV, CHECKPOINT } = samples;
  const configOf = (run) => run.repository.models.get("net").config;

  test("give a run for each variant, with its GPU figures and what the table tells of its config", () => {
    const [changed, original] = read({ inference: ANALYZER_CSV, gpu: ANALYZER_GPU_CSV });
    expect(changed.points[1]).toMatchObject({ throughput: 250.3, latencyMs: { p99: 40.5 } });
    expect(changed.points[1].gpus).toEqual([{ id: "GPU-1", utilization: 0.75, memoryUsedBytes: 1_500_500_000 }]);
    expect(configOf(changed)).toMatchObject({
      max_batch_size: 4,
      instance_group: [{ count: 2 }],
      dynamic_batching: {},
    });
    expect(original.repository).toBeUndefined();
    expect(original.warnings).toEqual([expect.stringContaining("does not show the scheduler")]);
  });

  test("lay each variant over the user's repository", () => {
    const net =
      'backend: "python" max_batch_size: 8 dynamic_batching { preferred_batch_size: 8 max_queue_delay_microseconds: 9 }';
    const [changed, original] = read(ANALYZER_CSV, { repository: parseRepository({ net }) }).map(configOf);
    const batcher = { preferred_batch_size: [4], max_queue_delay_microseconds: 9 };
    expect(changed).toMatchObject({ backend: "python", max_batch_size: 4, dynamic_batching: batcher });
    expect(original.max_batch_size).toBe(8);
  });

  test("give a run for each of up to 16 models that were profiled together, and refuse more", () => {
    const together = (length) => {
      const list = (item) => `"${Array.from({ length }, (_, index) => item(index))}"`;
      const row = [list((n) => `m${n}`), list((n) => `m${n}_config_0`), list(() => 1), list((n) => 10 + n)];
      return `Model,Model Config Path,Concurrency,Throughput\n${row}\n`;
    };
    expect(read(together(16)).at(-1)).toMatchObject({ settings: { model: "m15" }, points: [{ throughput: 25 }] });
    expect(() => read(together(17))).toThrow("file:2: This row has 17 models: the limit is 16");
  });

  test("tell what load the other model had, and both configs, in a table and in a checkpoint", () => {
    const header = "Model,Batch,Concurrency,Model Config Path,Instance Group,Max Batch Size,Throughput\n";
    const row = (loads, figures) =>
      `"a,b","1,2","${loads}","a_config_0,b_config_1","2:GPU,1:GPU","4,8","9, [${figures}]"\n`;
    const table = header + row("4,1", "50,20") + row("4,8", "30,60");
    const model = (name, variant, count) => ({
      _model_name: name,
      _model_config_variant: { variant_name: variant, model_config: { name, instanceGroup: [{ count }] } },
    });
    const sent = (batch, load, _value) => ({
      _model_specific_pa_params: { "batch-size": batch, "concurrency-range": load },
      _non_gpu_data: [["perf_throughput", { _value }]],
    });
    const result = [
      { _model_run_configs: [model("a", "a_config_0", 2), model("b", "b_config_1", 1)] },
      {
        x: { _model_config_measurements: [sent(1, 4, 50), sent(2, 1, 20)] },
        y: { _model_config_measurements: [sent(1, 4, 30), sent(2, 8, 60)] },
      },
    ];
    const checkpoint = JSON.stringify({ "ResultManager.results": { _results: { "a,b": { pair: result } } } });
    for (const files of [{ table }, { checkpoint }, { table, checkpoint }]) {
      const runs = read(files);
      expect(runs.map(({ sharedWith }) => sharedWith)).toEqual([["b"], ["a"]]);
      expect(runs[0].points).toMatchObject([
        { concurrency: 4, throughput: 50, beside: [{ model: "b", batchSize: 2, concurrency: 1 }] },
        { concurrency: 4, throughput: 30, beside: [{ model: "b", batchSize: 2, concurrency: 8 }] },
      ]);
      expect(runs[1].points[1]).toMatchObject({
        throughput: 60,
        beside: [{ model: "a", batchSize: 1, concurrency: 4 }],
      });
      expect(runs[1].repository.models.get("a").config.instance_group[0].count).toBe(2);
    }
  });

  test("read the same as it prints them, below its log and beside its other tables", () => {
    const log = `[Model Analyzer] Profile complete\n${"...\n".repeat(200)}`;
    const shown = `${log}Models (Inference):\n${samples.padded(ANALYZER_CSV)}\nModels (GPU Metrics):\n${samples.padded(ANALYZER_GPU_CSV)}`;
    const figures = (runs) => runs.map(({ settings, points }) => ({ settings, points }));
    expect(figures(read(shown))).toEqual(figures(read({ inference: ANALYZER_CSV, gpu: ANALYZER_GPU_CSV })));
    expect(() => read(shown.replace("Yes     ", ""))).toThrow("file:204: This row has 8 cells");
    expect(() => read(shown.replace(/ +/g, " "))).toThrow("Cannot tell the columns");
  });

  test("keep the instance groups where they show no max batch size, with the least batch that fits", () => {
    const text = `Model,Concurrency,Model Config Path,Instance Group,Server Compute Infer time (ms),Server Compute Input time (ms),Server Compute Output time (ms),Throughput
net,8,net_config_0,3/CPU,10,0,0,290\nnet,32,net_config_1,2/GPU,20,0,0,790\n`;
    const [serial, batching] = read(text).map(configOf);
    expect(serial).toMatchObject({ max_batch_size: 1, instance_group: [{ count: 3, kind: "KIND_CPU" }] });
    expect(serial.dynamic_batching).toBeUndefined();
    expect(batching).toMatchObject({ max_batch_size: 7, instance_group: [{ count: 2 }], dynamic_batching: {} });
  });

  test("give the batcher from the preferred sizes of 2021", () => {
    const header = "Model,Batch,Concurrency,Model Config Path,Instance Group,Preferred Batch Sizes,Throughput\n";
    const [on, off] = read(`${header}net,1,4,net_i3,1/GPU,[4 16],90\nnet,2,4,net_i0,1/GPU,Disabled,50\n`).map(configOf);
    expect(on).toMatchObject({ max_batch_size: 16, dynamic_batching: { preferred_batch_size: [4, 16] } });
    expect([off.max_batch_size, off.dynamic_batching]).toEqual([2, undefined]);
  });

  test("prefer the checkpoint's figures and configs to the table's", () => {
    const [run, ...others] = read({ inference: ANALYZER_CSV, checkpoint: CHECKPOINT });
    expect(run.points.map(({ throughput }) => throughput)).toEqual([80, 250.27]);
    expect(configOf(run).backend).toBe("python");
    expect(others).toHaveLength(1);
  });
});

test("a profile export is summed over its last three windows", () => {
  expect(only(samples.PROFILE_EXPORT, { batchSize: 4 }).points).toMatchObject([
    { concurrency: 2, throughput: 8, requestCount: 6, latencyMs: { mean: 35, p50: 40, p90: 60 } },
  ]);
  expect(only(samples.PROFILE_EXPORT).warnings).toEqual([expect.stringContaining("batch size")]);
});

describe("merging", () => {
  const totals = statistics({ net: { batches: { 1: [10, 5] } }, step: { batches: { 1: [5, 4] } } });

  test("lays a CSV file, its printout, its per-model file and the statistics over each other", () => {
    const run = only({ "step_v1.p.csv": STEP_CSV, log: PRINTOUT, "p.csv": CSV, totals });
    expect(run.points[2]).toMatchObject({ latencyMs: { p95: 54 }, entry: { inputMs: 2, meanBatchSize: 4 } });
    expect(run.points[0].models.get("step")).toMatchObject({ requestsPerEntry: 0.5, serverMs: 4.23 });
    expect(run.totals.get("step").requestsPerEntry).toBe(0.5);
  });

  test("keeps apart what disagrees, and gives the statistics to neither", () => {
    const runs = read({ a: CSV, b: CSV.replace("165.25", "170"), totals });
    expect(runs.map((run) => [run.points.length, run.totals.size])).toEqual([
      [3, 0],
      [3, 0],
      [0, 2],
    ]);
  });

  test("keeps apart runs that kept up with one rate at different latencies", () => {
    const at = (p95) => `Request Rate,Inferences/Second,p95 latency\n50,50,${p95}\n`;
    expect(read({ a: at(9000), b: at(31000) }).map(({ points }) => points[0].latencyMs.p95)).toEqual([9, 31]);
  });

  test("reads a CSV file that a terminal session shows", () => {
    const { points } = only(`${PRINTOUT}${"\n".repeat(100)}$ cat perf.csv\n${CSV}$ ls\na,b\n`);
    expect(points.map(({ latencyMs }) => latencyMs.p95)).toEqual([13.5, 27, 54]);
  });

  test("warns of a column that is nearly one that it reads", () => {
    const text = "Concurrency,Inferences/Second,Server Queu,p75 latency,Response Throughput\n1,10,5,9,10\n";
    expect(only(text).warnings).toEqual(['file:1: the column "Server Queu" is not read. Did you mean "Server Queue"?']);
  });

  test("joins different levels only within a run folder", () => {
    const files = { a: "Concurrency,Inferences/Second\n1,10\n", b: "Concurrency,Inferences/Second\n2,15\n" };
    expect(read(files)).toHaveLength(2);
    expect(only(files, { folder: "run" })).toMatchObject({ name: "run", points: [{}, {}] });
  });

  test("passes over a stranger in a folder, but not among named files", () => {
    const files = { "p.csv": CSV, "notes.txt": "hello", "costs.csv": "a,b\n1,2\n" };
    expect(only(files, { folder: "run" }).warnings).toEqual([expect.stringContaining("costs.csv was skipped")]);
    expect(() => read(files)).toThrow("notes.txt: It is not a kind of measurement");
  });

  test(`stops past ${MAX_RUNS} runs`, () => {
    const rows = (count) => Array.from({ length: count }, (_, index) => `m${index},1,10\n`).join("");
    expect(read(`Model,Concurrency,Inferences/Second\n${rows(MAX_RUNS)}`)).toHaveLength(MAX_RUNS);
    expect(() => read(`Model,Concurrency,Inferences/Second\n${rows(MAX_RUNS + 1)}`)).toThrow("the limit is 2000");
  });
});

describe("a run folder's own files", () => {
  const run = only({ CSV, PRINTOUT });
  run.points[0].models.set("__proto__", { queueMs: 1 / 3 });
  run.points[0].gpus = [{ id: "=GPU,1", utilization: 0.5 }];
  run.settings.shapes = new Map([["in", [3, 4]]]);

  test("run.json loses nothing, whatever lies beside it", () => {
    const again = only({ "perf.csv": formatPerfCsv(run), "run.json": formatRun(run) }, { folder: "run" });
    expect([again.settings, again.points]).toEqual([run.settings, run.points]);
  });

  test("perf.csv reads back to the microsecond, and holds no formula", () => {
    const [, point] = only(formatPerfCsv(run)).points;
    expect(point).toMatchObject({ throughput: 165.25, latencyMs: run.points[1].latencyMs, networkMs: 0.6 });
    expect(formatPerfCsv(run)).toContain(",_GPU_1:0.5;");
  });

  test("version 1 always opens; another version or a wrong field is named", () => {
    const text = `{"format": "tritonsim-run", "version": 1, "settings": {"model": "m"},
      "points": [{"concurrency": 2, "throughput": 9.5, "latencyMs": {}, "models": [["a", {"queueMs": 1}]]}]}`;
    expect(only(text).points[0].models.get("a")).toEqual({ queueMs: 1 });
    expect(() => read(text.replace(": 1,", ": 2,"))).toThrow("format version 2");
    expect(() => read(text.replace("9.5", '"x"'))).toThrow("points.0.throughput is missing or not of type number");
  });
});

test("a mutated or truncated file gives runs with sound figures, or an error that names the file", () => {
  const { ANALYZER_CSV, ANALYZER_GPU_CSV, CHECKPOINT, PROFILE_EXPORT, trtexecLog } = samples;
  const times = '[{"startComputeMs": 1, "computeMs": 2, "h2dMs": 1}]';
  const texts = [CSV, STEP_CSV, PRINTOUT, ANALYZER_CSV, ANALYZER_GPU_CSV, CHECKPOINT, PROFILE_EXPORT, times];
  texts.push(trtexecLog(1, 2), metrics(8), statistics({ m: { batches: { 2: [3, 4] } } }), formatRun(only(CSV)));
  const traced = samples.traceRecords({ id: 2, model: "a", parent: 1, start: 5, infer: 3 });
  texts.push(
    samples.padded(ANALYZER_CSV),
    JSON.stringify([...samples.traceRecords({ id: 1, model: "e", start: 4, total: 9 }), ...traced]),
  );
  const level = {
    rate: 5,
    throughput: 5,
    latency: 900,
    late: 9,
    server: { total: 800 },
    steps: { a: {} },
    gpuPercent: 7,
  };
  texts.push(
    printout([level], { command: "perf_analyzer -m e --shape in:3,4" }),
    "Inferences/Second vs. Client p95 Batch Latency\nConcurrency: 2, throughput: 4.9 infer/sec, latency 1500 usec\n",
    "Concurrency,Inferences/Second,Avg GPU Utilization,Max GPU Memory Usage\n1,10,GPU-1:0.5;GPU-2:0.25;,GPU-1:2e9;\n",
    'Model,Model Config Path,Concurrency,Throughput\n"a,b","a_config_0,b_config_1","2,4","30.5, [10.5,20]"\n',
  );
  const piece = fc.constantFrom("", ..."\"',;:\n{}[]()-.0= \t|", "1e999", "__proto__", "null", "9".repeat(400));
  const edit = fc.tuple(fc.nat(), fc.oneof(fc.nat(12), fc.nat()), piece);
  fc.assert(
    fc.property(fc.constantFrom(...texts), fc.array(edit, { minLength: 1, maxLength: 3 }), (original, edits) => {
      const text = edits.reduce(
        (all, [at, length, insert]) => all.slice(0, at % all.length) + insert + all.slice((at % all.length) + length),
        original,
      );
      let runs = [];
      try {
        runs = read(text);
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
        expect(error.place.file).toBe("file");
      }
      JSON.stringify(runs, (key, value) => {
        if (typeof value === "number" && !(value >= 0 && value < Infinity)) throw new Error(`${key} is ${value}`);
        return key === "repository" ? undefined : value instanceof Map ? [...value] : value;
      });
    }),
    { numRuns: 5000 },
  );
});
