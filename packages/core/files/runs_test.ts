import { readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { describe, expect, test } from "vitest";
import { SHARED, scratch, sharedTest } from "../../../tests/support/mod.ts";
import { CSV, metrics, PRINTOUT, statistics, traceRecords } from "../measurements/testdata/samples.ts";
import { MAX_MEASUREMENT_BYTES } from "./run_inputs.ts";
import { MAX_FOLDER_ENTRIES, readRuns } from "./runs.ts";

const config = (size) => `backend: "python" max_batch_size: ${size}`;
const maxBatchOf = (run) => run.repository?.models.get("net").config.max_batch_size;
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

function twoRuns() {
  return scratch({
    "a/model_repository/net/config.pbtxt": config(4),
    "a/perf.csv": utf16(CSV),
    "a/out.txt": PRINTOUT,
    "a/stats.json": statistics({ net: { batches: { 1: [10, 5] } } }),
    "b/models/net/config.pbtxt": config(8),
    "b/perf.csv": CSV,
    "loose.txt": "",
  });
}

test("a run folder makes one run, with its repository", () => {
  const root = twoRuns();
  const [run, ...others] = readRuns([join(root, "a")]);
  expect(others).toEqual([]);
  expect(run).toMatchObject({ name: join(root, "a"), settings: { model: "net" }, warnings: [] });
  expect([run.points.length, run.totals.size, maxBatchOf(run)]).toEqual([3, 1, 4]);
});

test("a folder of run folders, or a shell's expansion of them, keeps each run with its own configs", () => {
  const root = twoRuns();
  const expanded = ["a", "b"].flatMap((run) => readdirSync(join(root, run)).map((name) => join(root, run, name)));
  expect(readRuns([root]).map(maxBatchOf)).toEqual([4, 8]);
  expect(readRuns(expanded).map(maxBatchOf)).toEqual([4, 8]);
});

test("a repository among the paths goes with the loose files, and the files' own settings win", () => {
  const root = twoRuns();
  const [run] = readRuns([join(root, "b/models"), join(root, "a/out.txt")], { model: "other", batchSize: 9 });
  expect([maxBatchOf(run), run.settings.model, run.settings.batchSize]).toEqual([8, "net", 1]);
});

test("readRuns says what is wrong with its paths", () => {
  const root = twoRuns();
  const read =
    (...paths) =>
    () =>
      readRuns(paths.map((path) => join(root, path)));
  expect(read("missing")).toThrow("no such file");
  expect(read("a/model_repository", "b/models")).toThrow("Cannot tell which");
  expect(read("a/model_repository", "b/models", "loose.txt")).toThrow("Cannot tell which");
  expect(() => readRuns([scratch({ "notes.txt": "hello" })])).toThrow("This folder holds no measurement");
  expect(() => readRuns([join(scratch({ x: "PK\x03\x04\0" }), "x")])).toThrow("It is a workbook");
});

test("a file is read up to its limit, and refused past it", () => {
  const path = join(scratch({ big: "" }), "big");
  truncateSync(path, MAX_MEASUREMENT_BYTES);
  expect(() => readRuns([path])).toThrow("It is not text");
  truncateSync(path, MAX_MEASUREMENT_BYTES + 1);
  expect(() => readRuns([path])).toThrow("the limit of 128 MiB");
}, 60_000);

test("a folder is read up to its limit, and refused past it", () => {
  const folder = (count) =>
    scratch({ "p.csv": CSV, ...Object.fromEntries(Array.from({ length: count - 1 }, (_, n) => [`${n}.png`, ""])) });
  expect(readRuns([folder(MAX_FOLDER_ENTRIES)])).toHaveLength(1);
  expect(() => readRuns([folder(MAX_FOLDER_ENTRIES + 1)])).toThrow("the limit is 2000");
}, 60_000);

test("a large folder of inputs beside the measurements is passed over", () => {
  const pictures = Array.from({ length: MAX_FOLDER_ENTRIES + 1 }, (_, n) => [`images/${n}.jpg`, ""]);
  expect(readRuns([scratch({ "p.csv": CSV, ...Object.fromEntries(pictures) })])).toHaveLength(1);
});

test("scrapes and traces in subfolders join the run, and another sweep there is a run of its own", () => {
  const trace = JSON.stringify(traceRecords({ id: 1, model: "net", start: 0, infer: 4 }));
  const parts = { "p.csv": CSV, "scrapes/1": metrics(10), "scrapes/2": metrics(30), "traces/t.json.0": trace };
  const [run, ...others] = readRuns([scratch(parts)]);
  expect([run.points.length, run.totals.get("net").requests, run.traces.length, others]).toEqual([3, 20, 1, []]);
  expect(readRuns([scratch({ "p.csv": CSV, "old/p.csv": CSV.replace("79.375", "60") })])).toHaveLength(2);
});

test("run folders are looked for two folders down, and no further", () => {
  expect(readRuns([scratch({ "a/b/p.csv": CSV })])).toHaveLength(1);
  expect(() => readRuns([scratch({ "a/b/c/p.csv": CSV })])).toThrow("This folder holds no measurement");
});

describe("real files", () => {
  const folder = join(SHARED, "published/formats");
  const near = (value) => expect.closeTo(value, 2);
  const point = (load, throughput, fields) => (run) =>
    expect(run.points.find((one) => (one.concurrency ?? one.requestRate) === load)).toMatchObject({
      throughput,
      ...fields,
    });
  const has = (fields) => (run) => expect(run).toMatchObject(fields);
  const total = (name, fields) => (run) => expect(run.totals.get(name)).toMatchObject(fields);
  const p99 = (ms) => ({ latencyMs: { p99: ms } });

  /** The number of runs and of points in all, then checks of the first run. */
  const EXPECTED = {
    "ma_bls_inference.csv": [9, 53, point(256, 9731.2, p99(34))],
    "ma_cpu_inference.csv": [19, 74, point(2, 6.6, p99(464.2))],
    "ma_ensemble_inference.csv": [5, 21, point(8, 2865.9, p99(3.7))],
    "ma_multi_model_inference.csv": [14, 24, point(4, 184.5, p99(23.9)), has({ sharedWith: ["vgg19_libtorch"] })],
    "ma_remote_zero_gpu_inference.csv": [9, 53, point(256, 430.8, p99(603.1))],
    "ma_request_rate_inference.csv": [17, 34, point(32, 64, p99(1.4)), has({ settings: { batchSize: 2 } })],
    "ma_wav2vec.ckpt": [
      3,
      24,
      point(1, 0.967629, { latencyMs: { mean: 1029.614 }, entry: { queueMs: 1000.241 } }),
      (run) =>
        expect(run.repository.models.get("wav2vec_py").config.dynamic_batching.max_queue_delay_microseconds).toBe(1e6),
    ],
    "ma_wav2vec_gpu.csv": [3, 0, has({ gpus: [{ memoryUsedBytes: 782.2e6, utilization: near(0.819) }] })],
    "ma_wav2vec_inference.csv": [3, 24, point(4, 44.6, p99(97.1))],
    "ma_wav2vec_server_only.csv": [1, 0, has({ idleGpus: [{ memoryUsedBytes: 203e6 }] })],
    "metrics_prometheus.txt": [1, 0, total("resnet18", { executions: 12939, queueMs: near(239390.359 / 28663) })],
    "pa_2019_no_percentiles.csv": [1, 2, point(2, 5984, { entry: { queueMs: 0.076, computeMs: 0.16 } })],
    "pa_2019_no_percentiles.log": [1, 2, point(1, 3167, { latencyMs: { mean: 0.312 }, entry: { computeMs: 0.201 } })],
    "pa_2019_single_compute.csv": [1, 1, point(8, 16974, p99(0.695))],
    "pa_2019_single_compute.log": [1, 1, point(8, 16974, { latencyMs: { p95: 0.606 }, requestCount: 84873 })],
    "pa_2021_bert_trt.csv": [1, 11, point(22, 530, { entry: { queueMs: 40.517, inferMs: 15.063 } })],
    "pa_2025_verbose_8gpu_no_avg_latency.csv": [
      1,
      8,
      point(1, 13.4986, {
        gpus: [{}, { utilization: 0.866111, memoryUsedBytes: 64589135872 }, {}, {}, {}, {}, {}, {}],
      }),
    ],
    "pa_percentile95_cpu.log": [1, 6, point(2, 9.22184, p99(690.618)), has({ settings: { batchSize: 2 } })],
    "pa_runs_with_model_stats_json.log": [
      1,
      16,
      point(2, 1.88883, { entry: { queueMs: 1000.197, inferMs: 52.597, meanBatchSize: 2 } }),
      total("wav2vec_py", { requests: 40498 - 90 }),
    ],
    "pa_single_point.log": [1, 1, point(1, 265.541, p99(4.099)), has({ settings: { sharedMemory: true } })],
    "pa_sweep_grpc.log": [1, 16, point(16, 743.934, { entry: { inputMs: 10.887, meanBatchSize: 8 } })],
    "pa_sweep_http.log": [1, 16, point(2, 7.26346, { latencyDeviationMs: 15.456, entry: { queueMs: 136.374 } })],
    "pa_user_merged_extra_columns.csv": [3, 12, point(1, 0.642326, p99(1527.918))],
    "pa_verbose_count_windows.log": [1, 4, point(4, 17.6058, { latencyMs: { mean: 228.14 }, clientSendMs: 0.005 })],
    "pa_verbose_gpu_metrics.csv": [1, 1, point(2, 5868.79, { gpus: [{ utilization: 0.045 }] })],
    "trtexec_8.6_resnet50_fp16_b8.log": [1, 0, has({ engine: { batches: [{ batchSize: 8, inferMs: 2.78581 }] } })],
    "trtexec_export_times.json": [1, 0, has({ engine: { batches: [{ executions: 263, inferMs: near(12.23) }] } })],
  };

  sharedTest("are all listed here, but for one that holds no finished measurement", () => {
    expect(readdirSync(folder).filter((name) => !(name in EXPECTED))).toEqual(["SOURCES.tsv", "pa_interrupted.log"]);
    expect(() => readRuns([join(folder, "pa_interrupted.log")])).toThrow("It holds no finished measurement");
  });

  const german = (cell) =>
    /^[\d.]+$/.test(cell) ? Number(cell).toLocaleString("de", { maximumFractionDigits: 9 }) : cell;
  const table = (change, options) => (text) => {
    const rows = parse(text, { relax_column_count: true, skip_empty_lines: true });
    return stringify(
      rows.map((row) => change(row.slice(0, rows[0].length))),
      options,
    );
  };
  const SAVED_AGAIN = [
    (text) => utf16(text.replaceAll("\n", "\r\n")),
    (text) => `Results of Monday, second try\n\n${text}`,
    (text) => text.replace(/^.+$/gm, "\x1b[0;32m$&\x1b[0m"),
  ];
  const TABLE_SAVED_AGAIN = [
    table((row) => row.toReversed(), { delimiter: "\t" }),
    table((row) => row.map((cell) => cell.replace(/^(\d+)\.(\d+)$/, "$1,$2")), { delimiter: ";" }),
    table((row) => row.map(german), { delimiter: ";" }),
    table((row) => row, { delimiter: ";", quoted: true }),
  ];
  const figuresOf = (runs) =>
    runs.map(({ settings, points, totals, gpus, engine }) => [settings, points, totals, gpus, engine]);

  for (const [name, [runCount, pointCount, ...checks]] of Object.entries(EXPECTED)) {
    sharedTest(`${name} is read, also when saved again`, () => {
      const runs = readRuns([join(folder, name)]);
      expect([runs.length, runs.flatMap((run) => run.points).length]).toEqual([runCount, pointCount]);
      for (const check of checks) check(runs[0]);
      const text = readFileSync(join(folder, name), "utf8");
      for (const save of [...SAVED_AGAIN, ...(name.endsWith(".csv") ? TABLE_SAVED_AGAIN : [])]) {
        const saved = save(text);
        const again = () => figuresOf(readRuns([join(scratch({ saved }), "saved")]));
        // With only whole numbers around it, nothing tells whether "3.167" has decimals or thousands.
        if (name.startsWith("pa_2019") && /;\d+\.\d{3};/.test(saved)) expect(again).toThrow("Cannot tell whether");
        else expect(again()).toEqual(figuresOf(runs));
      }
    });
  }

  sharedTest("each recorded run folder makes one whole run", () => {
    const sweeps = join(SHARED, "truth/sweeps");
    for (const family of readdirSync(sweeps)) {
      const runs = readRuns([join(sweeps, family, "calibrate")]);
      expect(runs).toHaveLength(readdirSync(join(sweeps, family, "calibrate")).length);
      for (const { repository, totals, points, warnings } of runs) {
        expect(warnings).toEqual([]);
        expect([...totals.keys()].sort()).toEqual([...repository.models.keys()].sort());
        for (const { entry, models } of points) {
          expect(models.size).toBe(totals.size - 1);
          for (const model of [entry, ...models.values()])
            expect(model.meanBatchSize * model.computeMs).toBeGreaterThan(0);
        }
      }
    }
  });
});
