import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readRuns } from "@tritonsim/core/files";
import { describe, expect, test } from "vitest";
import { SHARED, sharedTest } from "../../../tests/support/mod.ts";
import { printout, statistics, trtexecLog } from "../../core/measurements/testdata/samples.ts";
import { explain } from "./mod.ts";
import { ensemble, explainTexts, finding, gauges, model, within } from "./testdata/deployments.ts";

describe("diagnoses with known answers", () => {
  test("a Python step on one instance caps an ensemble, and GPU instances will not help", () => {
    const steps = {
      decode: { queue: 657000, input: 3400, infer: 3270, output: 100 },
      net: { queue: 900, infer: 4100 },
    };
    const text = printout([{ concurrency: 128, throughput: 148.2, latency: 870000, server: { total: 670000 }, steps }]);
    const configs = { pipe: ensemble("decode", "net"), decode: model("python", 1), net: model("tensorrt", 2) };
    for (const result of [explainTexts(text), explainTexts(text, configs)]) {
      expect(result).toMatchObject({
        bottleneck: { kind: "instances", model: "decode", ceiling: within(148) },
        certain: true,
      });
      expect(result.willNotHelp[0]).toContain("More instances of net");
      expect(finding(result, "stage-saturated").message).toContain("52% of its time is copying");
      expect(finding(result, "unexplained-time").message).toContain("201 ms of 870 ms");
    }
    expect(explainTexts(text).nextLimit).toEqual({
      kind: "instances",
      model: "net",
      ceiling: within(244),
      atLeast: true,
    });
    expect(explainTexts(text, configs).willNotHelp[1]).toContain("more GPU instances");
  });

  test("DALI at 72.5 ms for a batch of 16 caps a pipeline at 220/s", () => {
    const counts = { requests: 1000, inferences: 16000 };
    const steps = { dali: { ...counts, queue: 107000, infer: 72500 }, net: { ...counts, queue: 40, infer: 45000 } };
    const server = { total: 226000, inferences: 16000 };
    const result = explainTexts(
      printout([{ concurrency: 4, throughput: 217.6, latency: 294000, server, steps }], { batchSize: 16 }),
    );
    expect(result.bottleneck).toEqual({ kind: "instances", model: "dali", ceiling: within(220.7, 0.001) });
    expect(result.arithmetic[0]).toBe("dali: 1 instance x 16 items / 72.5 ms = 221/s.");
  });

  test("four blocking senders were measured, and the corrected command is printed", () => {
    const command = `perf_analyzer -m 'it'\\''s $(mine)' --sync -f out.csv -u host:8000 --request-rate-range=24 | tee log`;
    const level = { rate: 24, throughput: 18.5, latency: 216000, late: 99.1, server: { queue: 100, infer: 210000 } };
    const result = explainTexts(printout([level], { command }));
    expect(result).toMatchObject({ bottleneck: { kind: "client", ceiling: within(18.5) }, certain: true });
    expect(result.summary).toContain("4 blocking sender threads");
    const words = execFileSync("sh", ["-c", `printf '%s\\n' ${result.measure[0].command}`], { encoding: "utf8" });
    expect(words).toBe("perf_analyzer\n-m\nit's $(mine)\n-u\nhost:8000\n--request-rate-range\n24\n--async\n");
  });

  test("with one blocking client no batch forms, and the delay only adds 50 ms", () => {
    const text = printout([
      { concurrency: 1, throughput: 16.4, latency: 61000, server: { queue: 50100, infer: 10000 } },
    ]);
    const net = model("onnxruntime", 1, "max_batch_size: 8 dynamic_batching { max_queue_delay_microseconds: 50000 }");
    for (const result of [explainTexts(text), explainTexts(text, { net })]) {
      expect(result.bottleneck.kind).toBe("client");
      expect(finding(result, "batches-not-forming").message).toMatch(/one request is in flight.*only adds 50.[01] ms/);
    }
  });

  test.each([352, 400])("four instances on one GPU give 300 to 400/s, not 900 (%i/s delivered)", (throughput) => {
    const at = (rate, delivered, queue) => ({
      rate,
      throughput: delivered,
      latency: queue + 5000,
      server: { queue, infer: 4400 },
    });
    const text = printout([at(200, 200, 290), at(300, 300, 4700), at(400, throughput, 2500000)], {
      calls: "asynchronous",
    });
    for (const result of [explainTexts(text), explainTexts(text, { net: model("tensorrt", 4) })]) {
      expect(result.bottleneck).toMatchObject({ kind: "gpu", ceiling: within(351, 0.01) });
      expect(result.arithmetic.at(-1)).toContain("between 300 and 400/s");
    }
    expect(explainTexts(text, { net: model("tensorrt", 4) }).arithmetic.join(" ")).toContain("would give 909/s");
  });

  test.each([
    ["a queue", { queue: 300000, infer: 165000 }],
    ["no queue", { queue: 100, infer: 110000 }],
  ])("three CPU steps around a GPU model are held by the cores, with %s", (_, resize) => {
    const steps = { decode: { infer: 90000 }, resize, net: { infer: 27000 }, nms: { infer: 100000 } };
    const total = Object.values(steps).reduce((sum, step) => sum + step.infer + (step.queue ?? 0), 0);
    const text = printout([{ concurrency: 4, throughput: 6, latency: total + 5000, server: { total }, steps }]);
    const result = explainTexts([text, gauges(0.997, 0.16)]);
    expect(result).toMatchObject({ bottleneck: { kind: "cpu", ceiling: within(6) }, certain: true });
    expect(result.willNotHelp.join(" ")).toMatch(/More instances or batching.*A faster GPU/);
  });

  test("five parallel branches share one GPU", () => {
    const names = ["a", "b", "c", "d", "e"];
    const steps = Object.fromEntries(names.map((name) => [name, { queue: 148000, infer: 49500 }]));
    const text = printout([{ concurrency: 4, throughput: 20, latency: 200000, server: { total: 199000 }, steps }]);
    const configs = {
      pipe: ensemble(...names),
      ...Object.fromEntries(names.map((name) => [name, model("tensorrt", 1)])),
    };
    for (const result of [explainTexts(text), explainTexts(text, configs)]) {
      expect(result).toMatchObject({ bottleneck: { kind: "gpu", ceiling: 20 }, certain: false });
      expect(result.arithmetic[0]).toMatch(/^a, b, c, d and e .* one GPU/);
      expect(result.measure[0].command).toContain("--collect-metrics");
    }
    // One of them alone takes a fifth of the time, which settles it.
    const alone = printout([{ concurrency: 1, throughput: 98, latency: 10200, server: { infer: 9900 } }], {
      command: "perf_analyzer -m a",
    });
    expect(explainTexts([text, alone], configs)).toMatchObject({ bottleneck: { kind: "gpu" }, certain: true });
  });
});

describe("a BLS pipeline known only by its statistics", () => {
  const source = (name, text, python) => ({ name, text, python: python && [{ file: "model.py", text: python }] });
  const configs = [
    source("pipe", ensemble("detector", "post")),
    source("detector", model("tensorrt", 1)),
    source("post", model("python", 1), 'pb_utils.InferenceRequest(model_name="reid", inputs=[]).exec()'),
    source("reid", model("python", 1)),
  ];
  const counters = (post, reid) =>
    statistics({
      pipe: { batches: { 1: [100, 25] }, serverMs: 25 + post.queueMs },
      detector: { batches: { 1: [100, 5] } },
      post,
      ...(reid && { reid }),
    });
  const post = { batches: { 1: [100, 20] }, queueMs: 130 };
  const reid = { batches: { 6: [100, 12] }, rows: 6 };

  test("shows the callee, and that the caller is held by waiting", () => {
    const result = explainTexts(counters(post, reid), configs);
    expect(result).toMatchObject({
      bottleneck: { kind: "instances", model: "post", ceiling: 50 },
      throughput: undefined,
    });
    expect(result.stages).toMatchObject([
      { model: "detector" },
      { waitingMs: 12 },
      { model: "reid", calledBy: "post" },
    ]);
    expect(result.nextLimit).toMatchObject({ model: "reid", ceiling: within(83.3) });
    expect(finding(result, "bls-blocked").fix).toContain("at least 2 instances");
  });

  test("names the measurement that is missing when nothing queued", () => {
    const result = explainTexts(counters({ ...post, queueMs: 0.1 }, reid), configs);
    expect(result).toMatchObject({ bottleneck: { model: "post" }, certain: false });
    expect(result.measure[0].command).toBe(
      "perf_analyzer -m pipe --concurrency-range 1:16:5 --bls-composing-models reid",
    );
  });

  test("warns when the callee was never called", () => {
    expect(finding(explainTexts(counters(post), configs), "suspect-calibration").message).toContain(
      "reid got no request",
    );
  });

  test("blames a callee that is full, and not the callers that wait for it", () => {
    const many = configs.with(2, { ...configs[2], text: model("python", 4) });
    const result = explainTexts(counters({ batches: { 1: [100, 48] }, queueMs: 130 }, { ...reid, queueMs: 32 }), many);
    expect(result.bottleneck).toMatchObject({ model: "reid", ceiling: within(83.3) });
  });
});

describe("single rules", () => {
  const level = (concurrency, throughput, server, outside = 500) => {
    const latency = (server.queue ?? 0) + server.infer + outside;
    return { concurrency, throughput, latency, server };
  };

  test("the longest queue is not blamed when it is the configured delay", () => {
    const steps = { waits: { executions: 500, queue: 90000, infer: 2000 }, works: { queue: 30000, infer: 20000 } };
    const text = printout([{ concurrency: 7, throughput: 49.5, latency: 143000, server: { total: 142500 }, steps }]);
    expect(explainTexts(text).bottleneck).toMatchObject({ model: "works", ceiling: 50 });
  });

  test("a busy batcher with room is given its ceiling at full batches", () => {
    const text = printout([
      level(1, 80, { infer: 12000 }),
      level(8, 222, { executions: 250, queue: 17000, infer: 18000 }),
    ]);
    const net = model("python", 1, "max_batch_size: 16 dynamic_batching {}");
    expect(explainTexts(text, { net }).bottleneck.ceiling).toEqual(within(16000 / (10 + 2 * 16), 0.001));
  });

  test("a batch that costs as much as its requests one by one does not pay", () => {
    const text = printout([
      level(1, 97, { infer: 10000 }),
      level(8, 102, { executions: 250, queue: 39000, infer: 39000 }),
    ]);
    const result = explainTexts(text);
    expect(finding(result, "batching-does-not-pay").message).toContain("A batch of 4 takes the model 39.0 ms");
    expect(result.willNotHelp).toEqual([expect.stringContaining("More concurrency: 1 already")]);
  });

  test("unequal shapes are named when a backlog forms no batch", () => {
    const net = model("onnxruntime", 1, "max_batch_size: 8 dynamic_batching {}").replace("dims: 4", "dims: -1");
    const result = explainTexts(printout([level(8, 100, { queue: 69500, infer: 10000 })]), { net });
    expect(finding(result, "batches-not-forming").message).toContain("equal shape");
  });

  test("instances that slow each other down share their hardware", () => {
    const text = printout([level(1, 95, { infer: 10000 }), level(8, 110, { queue: 36000, infer: 36000 })]);
    expect(explainTexts(text, { net: model("tensorrt", 4) })).toMatchObject({
      bottleneck: { kind: "gpu" },
      certain: true,
    });
    expect(explainTexts(text, { net: model("python", 4) })).toMatchObject({
      bottleneck: { kind: "cpu" },
      certain: true,
    });
  });

  test("instances that keep their pace do not, whatever one scrape of the cores says", () => {
    const text = printout([level(1, 95, { infer: 10000 }), level(8, 398, { queue: 9500, infer: 10000 })]);
    const result = explainTexts([text, gauges(1, 0)], { net: model("python", 4) }, { hostCores: 2 });
    expect(result.bottleneck).toMatchObject({ kind: "instances", ceiling: 400 });
  });

  test("Model Analyzer's variants show a full GPU when more instances give no more", () => {
    const rows = [1, 4].flatMap((n) => [8, 16].map((load) => `net,${load},net_config_${n},${n}:GPU,0,${200 + n}`));
    const table = ["Model,Concurrency,Model Config Path,Instance Group,Max Batch Size,Throughput", ...rows].join("\n");
    expect(explainTexts(table)).toMatchObject({ bottleneck: { kind: "gpu", ceiling: 204 }, certain: true });
  });

  test("images that fill a gigabit link are held by it", () => {
    const net = model("tensorrt", 1).replace("dims: 4", "dims: [3, 640, 640]");
    const result = explainTexts(printout([level(4, 23.5, { queue: 50, infer: 5000 }, 165000)]), { net });
    expect(result).toMatchObject({ bottleneck: { kind: "link", ceiling: 23.5 }, certain: true });
    expect(result.arithmetic[1]).toContain("fills a link of 1 Gbit/s");
  });

  test("stages that queue while idle are held by the rate limiter's resource", () => {
    const limited = model("python", 1).replace(
      "KIND_CPU",
      'KIND_CPU rate_limiter { resources { name: "R" count: 1 } }',
    );
    const steps = { a: { queue: 100000, infer: 10000 }, b: { queue: 40000, infer: 10000 } };
    const text = printout([{ concurrency: 8, throughput: 49.8, latency: 160600, server: { total: 160100 }, steps }]);
    expect(explainTexts(text, { pipe: ensemble("a", "b"), a: limited, b: limited }).summary).toContain("resource R");
  });

  test("an engine alone gives its best batch's rate", () => {
    expect(explainTexts([trtexecLog(1, 2), trtexecLog(8, 5)]).bottleneck).toMatchObject({ kind: "gpu", ceiling: 1600 });
  });

  test("a noisy rise at a far higher concurrency is not taken for a lack of load", () => {
    const result = explainTexts("Concurrency,Inferences/Second\n1,4.1\n32,4.2\n64,4.9\n");
    expect(result).toMatchObject({ bottleneck: { kind: "instances", ceiling: 4.9 }, certain: false });
  });

  test("one level with no server figures names no bottleneck, and asks for the statistics", () => {
    const result = explainTexts("Concurrency,Inferences/Second\n8,100\n");
    expect(result.bottleneck).toBeUndefined();
    expect(result.measure[0].command).toContain("/v2/models/stats > next1_stats_after.json");
  });

  test.each([
    ["faster than the load", printout([level(1, 8, { infer: 124000 }), level(4, 74, { queue: 40000, infer: 13500 })])],
    ["cold start", statistics({ net: { batches: { 1: [500, 5], 2: [1, 4000] } } })],
    [
      "were reset",
      statistics({ net: { batches: { 1: [9, 5] } } }, 1) + statistics({ net: { batches: { 1: [2, 5] } } }, 2),
    ],
    ["its config does not allow", printout([level(8, 222, { executions: 250, queue: 17000, infer: 18000 })])],
  ])("a run is suspect: %s", (words, text) => {
    expect(finding(explainTexts(text, { net: model("python", 1) }), "suspect-calibration").message).toContain(words);
  });
});

sharedTest("on recordings of a real Triton, it names the kind of limit that each was built to have", () => {
  const sweeps = join(SHARED, "truth/sweeps");
  const others = {
    "colocated/run3": "gpu",
    "colocated/run4": "gpu",
    "cpu-bound/run2": "cpu",
    "detect-reid/run1": "gpu",
    "detect-reid/run2": "gpu",
    // It has as many requests in flight as instances, so none ever queues.
    "sequence/run2": "client",
    "shared-device/run2": "gpu",
  };
  for (const family of readdirSync(sweeps)) {
    for (const run of readdirSync(join(sweeps, family, "calibrate"))) {
      const { bottleneck } = explain(readRuns([join(sweeps, family, "calibrate", run)]), { hostCores: 2 });
      expect(bottleneck.kind, `${family}/${run}`).toBe(others[`${family}/${run}`] ?? "instances");
    }
  }
});
