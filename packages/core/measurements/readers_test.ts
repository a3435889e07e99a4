/** For each reader: every model and load level that a generated file holds comes out, or is named in a warning. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatRun, makeRun } from "./mod.ts";
import { READERS } from "./readers.ts";
import { padded, printout, read, statistics, traceRecords, trtexecLog } from "./testdata/samples.ts";

/**
 * Runs, each of a few models and levels. Every model and level has a `mark`, a figure that nothing else in the file has.
 * One that is `lost` is written without figures. The runs repeat each other's names, versions and loads.
 */
const contents = fc
  .array(
    fc.record({
      models: fc.uniqueArray(
        fc.tuple(fc.constantFrom("a", "sum", "__proto__", "b-1.x"), fc.integer({ min: 1, max: 3 }), fc.boolean()),
        {
          minLength: 1,
          selector: ([name, version]) => `${name}:${version}`,
        },
      ),
      levels: fc.uniqueArray(fc.tuple(fc.integer({ min: 1, max: 5 }), fc.boolean()), {
        minLength: 1,
        selector: ([load]) => load,
      }),
      style: fc.nat(3),
    }),
    { minLength: 1, maxLength: 3 },
  )
  .map((runs) => {
    let count = 10;
    const marked = (fields, lost) => ({ ...fields, mark: 10 * count++, lost });
    return runs.map(({ models, levels, style }, run) => ({
      style,
      models: models.map(([name, version, lost], n) => marked({ name, version }, lost && run + n > 0)),
      levels: levels.sort(([a], [b]) => a - b).map(([load, lost], n) => marked({ load }, lost && run + n > 0)),
    }));
  });

const kept = (items) => items.filter(({ lost }) => !lost);
const allLevels = (runs) => runs.flatMap(({ levels }) => levels);
const byVersion = (models, value) =>
  Object.fromEntries(models.map((one) => [`${one.name}:${one.version}`, value(one)]));
const lines = (items, line) => items.map((item, index) => `${line(item, index)}\n`).join("");
const analyzerTable = ({ levels, models: [{ name }], style }) =>
  `Model,Concurrency,Model Config Path,Instance Group,Throughput (infer/sec)\n${lines(kept(levels), ({ load, mark }) => `${name},${load},${name}_config_0,${1 + style}:GPU,${mark}`)}`;
const ofKeptLevels = (write) => (runs) => [runs.map(write).join(""), kept(allLevels(runs))];

/** For each reader, a file of those runs, and what was written into it. */
const WRITERS = {
  readPrintout(runs) {
    const parts = runs.map(({ models, levels, style }, run) => {
      const steps = byVersion(kept(models), ({ mark }) => ({ infer: 1000 * mark }));
      const blocks = levels.map(({ load, mark, lost }) => {
        const level = { concurrency: load, throughput: mark, latency: 9e6, server: { total: 8e6 }, steps };
        return lost ? `Request concurrency: ${load}\n` : printout([level]).replace(/^.*?(?=Request conc)/s, "");
      });
      const summary = lines(
        kept(levels),
        ({ load, mark }) => `Concurrency: ${load}, throughput: ${mark} infer/sec, latency 9000000 usec`,
      );
      const closing = `Inferences/Second vs. Client Average Batch Latency\n${summary}`;
      const head = printout([], { command: `perf_analyzer -m e${run}` });
      const hasSteps = style < 3 && kept(levels).length > 0;
      const written = [...(style < 3 ? levels : kept(levels)), ...(hasSteps ? kept(models) : [])];
      return [
        [head + blocks.join("") + closing, head + blocks.join(""), blocks.join("") + closing, closing][style],
        written,
      ];
    });
    return [parts.map(([text]) => text).join(""), parts.flatMap(([, written]) => written)];
  },
  readPerfCsv: ofKeptLevels(
    ({ levels, style }, run) =>
      (run > 0 && style > 1 ? "" : "Concurrency,Inferences/Second\n") +
      lines(kept(levels), ({ load, mark }) => `${load},${mark}`),
  ),
  readAnalyzerCsv: ofKeptLevels(analyzerTable),
  readAnalyzerTables: ofKeptLevels((run) => `Models (Inference):\n${padded(analyzerTable(run))}\n`),
  readRunFile: ofKeptLevels(({ levels }) => {
    const points = kept(levels).map(({ load, mark }) => ({
      concurrency: load,
      throughput: mark,
      latencyMs: {},
      models: new Map(),
    }));
    return formatRun(makeRun("", { points }));
  }),
  readCheckpoint(runs) {
    const measurement = ({ load, mark, lost }) => ({
      _model_config_measurements: [
        {
          _model_specific_pa_params: { "concurrency-range": load },
          _non_gpu_data: lost ? [] : [["perf_throughput", { _value: mark }]],
        },
      ],
    });
    const results = runs.map(({ levels, style }, run) => {
      const variant = { variant_name: `m_config_${style}`, model_config: { name: "m" } };
      const measurements = Object.fromEntries(levels.map((level) => [`-c ${level.load}`, measurement(level)]));
      return [run, [{ _model_run_configs: [{ _model_name: "m", _model_config_variant: variant }] }, measurements]];
    });
    return [
      JSON.stringify({ "ResultManager.results": { _results: { m: Object.fromEntries(results) } } }),
      allLevels(runs),
    ];
  },
  readProfileExport(runs) {
    const experiment = ({ load, mark, lost }) => ({
      experiment: { mode: "concurrency", value: load },
      requests: Array(mark).fill({ timestamp: 0, response_timestamps: lost ? [] : [1e6 * mark] }),
      window_boundaries: [0, 1e9],
    });
    return [lines(runs, ({ levels }) => JSON.stringify({ experiments: levels.map(experiment) })), allLevels(runs)];
  },
  readStatistics: ([{ models }]) => [
    statistics(byVersion(models, ({ mark, lost }) => ({ batches: lost ? {} : { 1: [5, mark] } }))),
    models,
  ],
  readPrometheus([{ models }]) {
    const series = (metric, value) =>
      lines(
        models,
        (one) => `nv_inference_${metric}{model="${one.name}",version="${one.version}"} ${one.lost ? 0 : value(one)}`,
      );
    return [
      series("request_success", () => 1) + series("compute_infer_duration_us", ({ mark }) => 1000 * mark),
      models,
    ];
  },
  readTrace([{ models, style }]) {
    const records = models.flatMap(({ name, version, mark, lost }, n) => {
      const request = { id: n + 1, parent: n % (style + 1) || undefined, model: name, version, start: n, infer: mark };
      return traceRecords(request).slice(0, lost ? 3 : undefined);
    });
    return [JSON.stringify(records), models];
  },
  readTraceSummary([{ models }]) {
    const block = ({ name, version, mark, lost }) =>
      `Summary for ${name} (${version}): trace count = ${lost ? 0 : 3}\n\tHandler (avg): 9000000us\n\t\t\tInfer (avg): ${1000 * mark}us`;
    return [lines(models, block), models];
  },
  readTrtexecLog(runs) {
    const log = ({ load, mark, lost }) =>
      lost ? `&&&& RUNNING TensorRT.trtexec # trtexec --onnx=concurrency ${load}\n` : trtexecLog(load, mark);
    return [lines(allLevels(runs), log), allLevels(runs)];
  },
  readTrtexecTimes: ofKeptLevels(({ levels }) =>
    lines(kept(levels), ({ mark }) => `[{"startComputeMs": 0, "computeMs": ${mark}}]`),
  ),
};

test("every reader of measurements has a writer here", () => {
  const names = READERS.map(({ read }) => read.name).filter((name) => name !== "readServerCommand");
  expect(Object.keys(WRITERS).sort()).toEqual(names.sort());
});

test.each(Object.keys(WRITERS))("%s drops nothing in silence", (reader) => {
  fc.assert(
    fc.property(contents, (content) => {
      const [text, written] = WRITERS[reader](content);
      const runs = read(text);
      const points = runs.flatMap((run) => run.points);
      const models = [...runs.map((run) => run.totals), ...points.map((point) => point.models)].flatMap((all) => [
        ...all,
      ]);
      const batches = runs.flatMap(({ engine }) => engine?.batches ?? []);
      const warnings = runs.flatMap((run) => run.warnings).join("\n");
      const isThere = ({ name, load, mark }) =>
        name === undefined
          ? points.some((point) => point.concurrency === load && point.throughput === mark) ||
            batches.some(({ inferMs }) => inferMs === mark)
          : models.some(([key, { inferMs }]) => key.startsWith(name) && Math.abs(inferMs - mark) < 1e-6);
      const isNamed = ({ name, load }) => warnings.includes(name === undefined ? `concurrency ${load}` : ` ${name}`);
      expect(written.filter((item) => !(item.lost ? isNamed(item) : isThere(item)))).toEqual([]);
    }),
    { numRuns: 150 },
  );
});
