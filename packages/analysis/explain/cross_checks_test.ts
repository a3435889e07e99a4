/** Figures that mislead unless they are held against each other. */
import { describe, expect, test } from "vitest";
import { printout, statistics } from "../../core/measurements/testdata/samples.ts";
import { ensemble, explainTexts, finding, model, within } from "./testdata/deployments.ts";

/** A scrape. Each model has its `requests`, and means in milliseconds; `gpus` spreads it over that many series. */
function scrape(models) {
  const lines = Object.entries(models).flatMap(([name, { requests, queue = 0.05, infer = 0, server, gpus }]) => {
    const each = {
      request_success: 1,
      count: 1,
      exec_count: 1,
      request_duration_us: 1000 * (server ?? queue + infer + 0.02),
      queue_duration_us: 1000 * queue,
      compute_input_duration_us: 0,
      compute_infer_duration_us: 1000 * infer,
      compute_output_duration_us: 0,
    };
    const labels = gpus ? Array.from({ length: gpus }, (_, gpu) => `gpu_uuid="GPU-${gpu}",`) : [""];
    return labels.flatMap((label) =>
      Object.entries(each).map(
        ([counter, value]) => `nv_inference_${counter}{${label}model="${name}",version="1"} ${value * requests}`,
      ),
    );
  });
  return lines.join("\n");
}

const names = ({ stages }) => stages.map((stage) => stage.model);
const messages = ({ findings }) => findings.map(({ message }) => message).join("\n");

describe("the models on a request's path", () => {
  const steps = { crop: { requests: 500, queue: 60, infer: 20 }, net: { requests: 500, infer: 7 } };
  const pipe = { requests: 500, queue: 0.003, infer: 27, server: 87.3 };

  test.each([
    ["fewer requests", { requests: 11, infer: 400 }],
    ["the same count", { requests: 500, infer: 45 }],
    ["a multiple of it", { requests: 1500, infer: 25 }],
  ])("a slower model with %s is no step if the ensemble's sum lacks it", (_, other) => {
    for (const configs of [undefined, { pipe: ensemble("crop", "net"), crop: model("python", 1) }, { pipe: "{" }]) {
      const result = explainTexts(scrape({ other, pipe, ...steps }), configs);
      expect(names(result)).toEqual(["crop", "net"]);
      expect(result.bottleneck).toMatchObject({ model: "crop", ceiling: within(50) });
      expect(finding(result, "other-models").message).toContain("went to other.");
    }
  });

  test("a step that others call too is one, since the sum needs it", () => {
    const result = explainTexts(scrape({ pipe, ...steps, net: { requests: 1234, infer: 7 } }));
    expect(names(result)).toEqual(["crop", "net"]);
    expect(messages(result)).toContain("net got 2.47 requests for each to pipe");
  });

  test("a listed step is not blamed for the compute time of one that is not listed", () => {
    const result = explainTexts(scrape({ pipe: { ...pipe, infer: 80 }, net: steps.net }));
    expect(result.bottleneck).toBeUndefined();
    expect(messages(result)).toContain("in models that pipe uses, for which there are no figures");
  });

  test("a nested ensemble is no stage", () => {
    const outer = { requests: 500, queue: 0.003, infer: 30, server: 90.6 };
    const result = explainTexts(scrape({ outer, pipe, ...steps, draw: { requests: 500, infer: 3 } }));
    expect(result).toMatchObject({ model: "outer", findings: [{ rule: "stage-saturated" }] });
    expect(names(result)).toEqual(["crop", "net", "draw"]);
  });

  test("a step with a queue of microseconds is a step, in a printout and in counters", () => {
    const fast = { a: { queue: 3, infer: 2500 }, b: { queue: 4, infer: 30 } };
    const text = printout([{ concurrency: 1, throughput: 357, latency: 2800, server: { total: 2600 }, steps: fast }]);
    expect(explainTexts(text).nextLimit).toMatchObject({ model: "a", ceiling: within(400) });
    const twin = { requests: 90, queue: 0.008, infer: 2.5 };
    const counted = scrape({ e: { requests: 90, queue: 0.002, infer: 5, server: 5.1 }, a: twin, b: twin });
    expect(names(explainTexts(counted))).toEqual(["a", "b"]);
  });

  test("a plain model with a queue of microseconds keeps its stage", () => {
    const text = printout([{ concurrency: 1, throughput: 250, latency: 4000, server: { queue: 6, infer: 2000 } }]);
    expect(explainTexts(text).stages).toMatchObject([{ computeMs: 2 }]);
  });

  test("the step with the queue is named, though a slower one with more instances has none", () => {
    const slow = { requests: 500, infer: 55 };
    const result = explainTexts(scrape({ pipe: { ...pipe, infer: 75, server: 135.2 }, crop: steps.crop, slow }));
    expect(result.bottleneck).toMatchObject({ model: "crop", ceiling: within(50) });
  });

  test("but not a fast step that queues for a moment", () => {
    const parts = { tag: { requests: 500, queue: 1.5, infer: 0.5 }, slow: { requests: 500, infer: 20 } };
    const result = explainTexts(scrape({ pipe: { ...pipe, infer: 20.5, server: 22.2 }, ...parts }));
    expect(result.bottleneck).toMatchObject({ model: "slow", ceiling: within(50) });
  });

  test("every callee that got no request is named", () => {
    const calls = ["a", "b", "c"].map((name) => `InferenceRequest(model_name="${name}").exec()`).join("\n");
    const configs = [
      { name: "top", text: model("python", 1), python: [{ file: "model.py", text: calls }] },
      ...["a", "b", "c"].map((name) => ({ name, text: model("tensorrt", 1) })),
    ];
    const text = scrape({ top: { requests: 50, infer: 9 }, b: { requests: 50, infer: 4 }, a: { requests: 0 } });
    expect(messages(explainTexts(text, configs))).toContain("a and c got no request");
  });
});

describe("an ensemble without its steps", () => {
  test.each([
    ["a queue in it", 900, "810 ms of 900 ms (90%)"],
    ["no queue", 91, "1.00 ms of 91.0 ms"],
  ])("has no ceiling of its own, with %s", (_, server, rest) => {
    const result = explainTexts(scrape({ pipe: { requests: 70, queue: 0.002, infer: 90.0004, server } }));
    expect(result).toMatchObject({ bottleneck: undefined, stages: [] });
    expect(messages(result)).toContain(rest);
    expect(result.measure[0].command).toContain("/v2/models/stats");
  });

  test("keeps the compute time of its CSV file, with its config or without", () => {
    const header =
      "Concurrency,Inferences/Second,Client Send,Network+Server Send/Recv,Server Queue,Server Compute,Client Recv";
    for (const configs of [undefined, { pipe: ensemble("a"), a: model("python", 1) }]) {
      const result = explainTexts(`${header}\n6,50,100,89797,3,30000,100\n`, configs);
      expect(messages(result)).toMatch(/30.0 ms of compute.* 90.0 ms of 120 ms \(75%\)/);
    }
  });

  test("does not blame the small steps for the time of one that counts nothing", () => {
    const text = scrape({
      chat: { requests: 30, queue: 0.002, infer: 3, server: 700 },
      split: { requests: 30, queue: 4, infer: 3 },
      llm: { requests: 0 },
    });
    const configs = { chat: ensemble("split", "llm"), split: model("python", 1), llm: model("python", 1) };
    for (const result of [explainTexts(text), explainTexts(text, configs)]) {
      expect(result.bottleneck).toBeUndefined();
      expect(messages(result)).toContain("no figures for llm");
    }
  });
});

describe("instances on each GPU", () => {
  const net = { requests: 100, queue: 70, infer: 10 };

  test("a series for each GPU multiplies the config's count, and is the least count without one", () => {
    const text = scrape({ net: { ...net, gpus: 3 } });
    expect(explainTexts(text, { net: model("onnxruntime", 2) })).toMatchObject({
      bottleneck: { ceiling: within(600) },
      stages: [{ instances: 6 }],
    });
    expect(explainTexts(text)).toMatchObject({ stages: [{ instances: 3, ceiling: within(300) }], certain: false });
  });

  test("statistics do not give the GPUs, so their ceiling is certain only when those are named", () => {
    const text = statistics({ net: { batches: { 1: [100, 10] }, queueMs: 70 } });
    const configs = { net: model("onnxruntime", 1) };
    expect(explainTexts(text, configs)).toMatchObject({ bottleneck: { ceiling: 100 }, certain: false });
    expect(explainTexts(text, configs, { gpus: 2 })).toMatchObject({ bottleneck: { ceiling: 200 }, certain: true });
  });

  test("more executions at a time than the config allows set it aside", () => {
    const text = printout([
      { concurrency: 16, throughput: 398, latency: 40200, server: { queue: 30000, infer: 10000 } },
    ]);
    const result = explainTexts(text, { net: model("onnxruntime", 1) });
    expect(result).toMatchObject({ stages: [{ instances: 4, ceiling: 400 }], certain: false });
    expect(messages(result)).toContain("its config gives it 1");
  });
});

describe("time that is not inference", () => {
  test("overhead is named in a printout and in counters, for a step too", () => {
    const server = { overhead: 30000, queue: 40, infer: 6000 };
    const level = { concurrency: 1, throughput: 27.4, latency: 36500 };
    for (const text of [
      printout([{ ...level, server }]),
      printout([{ ...level, server: { total: 36200 }, steps: { net: server } }]),
      scrape({ net: { requests: 40, queue: 0.04, infer: 6, server: 36.04 } }),
    ]) {
      expect(finding(explainTexts(text), "unexplained-time").message).toContain("overhead: 30.0 ms");
    }
  });

  test.each([
    [{ input: 9000, output: 100 }, "9.00 ms for inputs and"],
    [{ input: 100, output: 9000 }, "9.00 ms for outputs and"],
  ])("copies are named where no stage is full: %o", (copies, words) => {
    const text = printout([
      { rate: 10, throughput: 10, latency: 11600, server: { queue: 40, infer: 2000, ...copies } },
    ]);
    expect(finding(explainTexts(text), "copies-dominate").message).toContain(words);
  });

  test("the copies of a step that hardly counts are not", () => {
    const steps = { a: { queue: 40, input: 90, infer: 10 }, b: { queue: 40, infer: 9000 } };
    const text = printout([{ rate: 10, throughput: 10, latency: 9600, server: { total: 9300 }, steps }]);
    expect(explainTexts(text).findings).toEqual([]);
  });
});

describe("figures that cannot both be true", () => {
  test("a server that computes for longer than its client waits leaves nothing certain", () => {
    const text = printout([{ concurrency: 1, throughput: 99, latency: 10000, server: { queue: 50, infer: 17000 } }]);
    expect(explainTexts(text).certain).toBe(false);
    expect(messages(explainTexts(text))).toContain("cannot be true, since the client waited 10.0 ms");
  });

  test("days of overhead in the counters are a clock's fault, and no share of the latency", () => {
    const { findings } = explainTexts(scrape({ net: { requests: 9, infer: 4, server: 3e8 } }));
    expect(findings).toMatchObject([{ rule: "suspect-calibration" }]);
  });

  test("more in flight than the concurrency points to the batch size", () => {
    const result = explainTexts("Concurrency,Inferences/Second,Avg latency\n1,800,10000\n");
    expect(result.certain).toBe(false);
    expect(finding(result, "suspect-calibration").fix).toContain("about 8 items");
  });

  test("an idle server that got less than the rate is not behind it", () => {
    const text = printout([{ rate: 40, throughput: 33, latency: 9000, server: { queue: 300, infer: 8000 } }]);
    expect(explainTexts(text).bottleneck).toEqual({ kind: "client", ceiling: 33 });
  });

  test("an idle pipeline of GPU models with spare instances does not fill its GPU", () => {
    const step = { queue: 40, infer: 5000 };
    const level = { rate: 10, throughput: 10, latency: 15600, server: { total: 15300 } };
    const net = model("tensorrt", 2);
    const configs = { e: ensemble("a", "b", "c"), a: net, b: net, c: net };
    const text = printout([{ ...level, steps: { a: step, b: step, c: step } }]);
    expect(explainTexts(text, configs).bottleneck.kind).toBe("client");
  });

  test("a queue in a CSV file is not the client's doing, whatever the requests in progress round to", () => {
    const result = explainTexts("Concurrency,Inferences/Second,Server Queue,Server Compute\n4,200,8000,12000\n");
    expect(result).toMatchObject({ bottleneck: { kind: "instances", ceiling: 200 }, certain: false });
  });

  test("whole batches in the queue are not the client's doing, but one batch behind a delay may be", () => {
    const at = (concurrency, throughput, queue) => {
      const server = { executions: 250, queue, infer: 5000 };
      return explainTexts(printout([{ concurrency, throughput, latency: queue + 5500, server }]));
    };
    expect(at(40, 400, 94500)).toMatchObject({ bottleneck: { kind: "instances", ceiling: 400 }, certain: false });
    expect(at(4, 40, 94500)).toMatchObject({ bottleneck: { kind: "client" }, certain: false });
  });
});

describe("suggested commands", () => {
  const level = { concurrency: 2, throughput: 20, latency: 100000, server: { queue: 50, infer: 4000 } };
  const commands = (result) => [...result.measure, ...result.findings].flatMap(({ command }) => command ?? []);

  test("leave out the Markdown that a command was pasted in", () => {
    const [command] = commands(
      explainTexts(`\`perf_analyzer -m net -a\`\n${printout([{ ...level, concurrency: 1, throughput: 10 }])}`),
    );
    expect(command).toBe("perf_analyzer -m net -a --concurrency-range 1:16:5");
  });

  test("give the sizes and the stream without which perf_analyzer does not start", () => {
    const net = model("python", 1, "model_transaction_policy { decoupled: true }").replace("dims: 4", "dims: [3, -1]");
    const [{ why, command }] = explainTexts(scrape({ net: { requests: 9, infer: 4 } }), { net }).measure;
    expect(command).toMatch(/--shape i:3,\d+ .*-i grpc --streaming --async/);
    expect(why).toContain("your own sizes");
  });

  test("read the server that was measured", () => {
    const text = "$ perf_analyzer -m net -u gpu7:9000\nConcurrency: 8, throughput: 100 infer/sec, latency 80000 usec";
    expect(commands(explainTexts(text))[0]).toContain("curl -s gpu7:9000/v2/models/stats");
  });
});
