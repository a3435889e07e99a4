import { applySettings, parseRepository } from "@tritonsim/core";
import { simulate } from "@tritonsim/simulator";
import { expect, test } from "vitest";
import { taskRunner } from "./evaluate.ts";
import { MAX_CAMERAS, MAX_SERVERS } from "./goal.ts";
import { plan, planWith } from "./plan.ts";
import { smallStudy } from "./testdata/small_studies.ts";

const SLOW_MS = 120_000;

const python = (fields = "") =>
  parseRepository({ net: `backend: "python" instance_group { kind: KIND_CPU } ${fields}` });
const onCores = (cores) => ({ host: { cores }, models: { net: { infer: 10 } } });

/** 10 ms of the GPU for each frame, and nothing to tune. */
const detector = parseRepository({
  net: 'backend: "onnxruntime" input { name: "x" data_type: TYPE_UINT8 dims: 1000000 }',
});
const card = { host: { gpu: "A2" }, models: { net: { infer: 10 } } };

test("plan takes no more instances or concurrency than pay, and marks the regions of the sweep", async () => {
  const { finalists, sweep, present } = await plan(python(), onCores(4), { slo: { p99Ms: 50 } });
  expect(finalists[0]).toMatchObject({ settings: ["net.instance_group.count=4"], load: { concurrency: 4 } });
  expect(finalists[0].point.throughput).toBeCloseTo(400);
  expect(present.point.throughput).toBeCloseTo(100);
  expect(sweep.concurrency).toBe(4);
  expect(sweep.points.slice(2, 5).map(({ region }) => region)).toEqual(["underfed", "knee", "saturated"]);
});

test(
  "plan changes nothing where nothing does better",
  async () => {
    const { finalists } = await plan(
      python("max_batch_size: 4"),
      { host: { cores: 1 }, models: { net: { infer: "10n" } } },
      {},
    );
    expect(finalists[0]).toMatchObject({ settings: [], load: { concurrency: 1 } });
  },
  SLOW_MS,
);

test(
  "plan takes no gain that is smaller than the doubt behind it",
  async () => {
    const planned = (infer, otherwise) => {
      const alternatives = [{ reason: "the time of a batch", models: { net: { infer: otherwise } } }];
      const profile = { models: { net: { infer } }, uncertainty: { alternatives } };
      return plan(python("max_batch_size: 4"), profile, { concurrency: 8 }, { vary: ["delay"] });
    };
    // Four items take 39.1 ms where they took 40, or else 43.
    const doubtful = await planned("0.3+9.7n", { 1: 10, 4: 43 });
    expect(doubtful.finalists[0].settings).toEqual([]);
    expect(doubtful.caveats.join()).toMatch(/gain of 2.3% .* within the doubt on the time of a batch/);
    expect((await planned("8+2n", "7+3n")).finalists[0].settings).toContain("net.dynamic_batching={}");
  },
  SLOW_MS,
);

test(
  "plan carries its headroom at the slow end, and says what each margin costs",
  async () => {
    // Evenly spaced requests never queue, so 10 ms of work carry 100 a second, less the margins.
    const profile = { ...onCores(1), uncertainty: { throughput: 0.1 } };
    const scenario = { distribution: "constant", slo: { p99Ms: 15 } };
    const { finalists, terms } = await plan(python(), profile, scenario, { vary: [], headroom: 0.25 });
    const slowdown = Math.exp(0.1645);
    const rates = [finalists[0], ...terms.otherwise].map(({ load }) => load.requestRate);
    const most = [100 / 1.25 / slowdown, 100, 100 / slowdown, 100 / 1.25];
    expect(rates.map((rate, index) => rate <= most[index] && rate > 0.98 * most[index])).toEqual([
      true,
      true,
      true,
      true,
    ]);
    expect(terms).toMatchObject({ headroom: 0.25, slowdown, assumed: {} });
    expect([finalists[0].point, finalists[0].atMargins.point].map(({ latencyMs }) => latencyMs.p99.toFixed(1))).toEqual(
      ["10.0", "11.8"],
    );
  },
  SLOW_MS,
);

test(
  "plan takes a rate to be Poisson unless told, and confirms on seeds that its search never used",
  async () => {
    const seeds = { searching: new Set(), all: new Set() };
    let stage = "searching";
    const spy = (study) => async (tasks) => {
      for (const { scenario } of tasks) seeds[stage === "searching" ? stage : "all"].add(scenario.seed);
      return tasks.map(taskRunner(study));
    };
    const study = { repository: python(), profile: onCores(1), scenario: { requestRate: 80, slo: { p99Ms: 15 } } };
    const { met, finalists, terms } = await planWith(spy, study, { vary: [], onProgress: (_, now) => (stage = now) });
    expect([met, finalists[0].load]).toEqual([false, { distribution: "poisson" }]);
    expect(terms.otherwise.filter(({ met }) => met).map(({ kind }) => kind)).toEqual(["even"]);
    expect([...seeds.searching]).toEqual([1]);
    expect(seeds.all).toContain(1 + 0x9e3779b9);
  },
  SLOW_MS,
);

test("a plan holds at its load as well as with its headroom", async () => {
  // A batch leaves when it is full: after 30 ms at 100 a second, and after 27 with 10% more.
  const repository = python("max_batch_size: 4 dynamic_batching { max_queue_delay_microseconds: 100000 }");
  const scenario = { requestRate: 100, distribution: "constant", slo: { p99Ms: 39 } };
  const { met, finalists } = await plan(repository, onCores(1), scenario, { vary: [] });
  expect([met, finalists[0].misses]).toEqual([false, ["p99 latency is 40.0 ms, above 39 ms"]]);
});

const onGpu = (count) => `backend: "onnxruntime" instance_group { count: ${count} kind: KIND_GPU }`;
const TWO_CLIENTS = [
  { model: "urgent", requestRate: 20, slo: { p99Ms: 30 } },
  { model: "bulk", concurrency: 4, slo: { minThroughput: 60 } },
];

test(
  "plan has a bulk model take turns, so that an urgent one beside it keeps its limit",
  async () => {
    const repository = parseRepository({ urgent: onGpu(1), bulk: onGpu(4) });
    const profile = { host: { gpuSharing: "turns" }, models: { urgent: { infer: 2 }, bulk: { infer: 10 } } };
    const { met, finalists, present } = await plan(
      repository,
      profile,
      { clients: TWO_CLIENTS },
      { vary: ["priority"] },
    );
    const [{ settings, load }] = finalists;
    expect([met, load.rateLimit, present.misses.length]).toEqual([true, true, 1]);
    const [{ clients }] = simulate(applySettings(repository, settings), profile, {
      clients: TWO_CLIENTS,
      ...load,
    }).points;
    expect(clients[0].latencyMs.p99).toBeLessThan(30);
    expect(clients[1].throughput).toBeGreaterThan(60);
  },
  SLOW_MS,
);

test(
  "plan says which models go on which card, where one card cannot serve every client",
  async () => {
    const repository = parseRepository({ urgent: onGpu(1), bulk: onGpu(1) });
    const profile = { host: { gpuSharing: "turns" }, models: { urgent: { infer: 2 }, bulk: { infer: 50 } } };
    const clients = [TWO_CLIENTS[0], { ...TWO_CLIENTS[1], slo: { minThroughput: 19 } }];
    const { met, moreGpus } = await plan(repository, profile, { clients });
    expect([met, moreGpus.load.host.gpus]).toEqual([false, 2]);
    expect(
      moreGpus.settings
        .filter((setting) => setting.includes("gpus="))
        .map((setting) => setting.at(-2))
        .sort(),
    ).toEqual(["0", "1"]);
  },
  SLOW_MS,
);

test("plan finds a concurrency between those that it searches", async () => {
  // A batch of n takes 100 + n ms, and all of a closed loop goes into one.
  const repository = python("max_batch_size: 32 dynamic_batching { max_queue_delay_microseconds: 1000 }");
  const profile = { models: { net: { infer: "100+1n" } } };
  const { finalists } = await plan(repository, profile, { slo: { p99Ms: 123.5 } }, { vary: [], headroom: 0 });
  expect(finalists[0].load.concurrency).toBe(22);
});

test("plan says when nothing meets the SLO, and how near it came", async () => {
  const { met, finalists } = await plan(python(), onCores(4), { slo: { p99Ms: 5 } });
  expect(met).toBe(false);
  expect(finalists.map(({ misses }) => misses)).toEqual([["p99 latency is 10.0 ms, above 5 ms"]]);
});

test("plan keeps within GPU memory and its headroom", async () => {
  const profile = {
    host: { gpuMemoryMb: 1000 },
    models: { net: { infer: 10, deviceShare: 0.1, instanceMemoryMb: 300 } },
  };
  const { finalists, searched } = await plan(detector, profile, {});
  expect(finalists[0].settings).toEqual(["net.instance_group.count=2"]);
  expect(searched.pruned).toBeGreaterThan(0);
});

test(
  "plan's figures are simulate's, and do not depend on the order in which tasks are done",
  async () => {
    const { study, options } = smallStudy(4);
    const { repository, profile, scenario } = study;
    const backwards = (own) => async (tasks) => tasks.toReversed().map(taskRunner(own)).reverse();
    const found = await plan(repository, profile, scenario, options);
    expect(await planWith(backwards, study, options)).toEqual(found);
    for (const { settings, load, point } of found.finalists)
      expect(simulate(applySettings(repository, settings), profile, { ...scenario, ...load }).points).toEqual([point]);
  },
  SLOW_MS,
);

test(
  "plan's front trades latency for throughput, and holds its answer",
  async () => {
    const profile = { models: { net: { infer: "8+2n" } } };
    const { front, finalists } = await plan(
      python("max_batch_size: 8"),
      profile,
      { slo: { p99Ms: 20 } },
      { maxInstances: 1 },
    );
    expect(front.length).toBeGreaterThan(2);
    expect(front).toContainEqual(finalists[0]);
    for (const [index, { point }] of front.slice(1).entries()) {
      expect(point.throughput).toBeGreaterThan(front[index].point.throughput);
      expect(point.latencyMs.p99).toBeGreaterThan(front[index].point.latencyMs.p99);
    }
  },
  SLOW_MS,
);

test(
  "plan sizes a fleet for drifting cameras, with a spare, and shows the other timings",
  async () => {
    const scenario = { cameras: 120, fps: 9, slo: { p99Ms: 45 } };
    const { fleet } = await plan(detector, card, scenario, { vary: [], gpuPrice: 2 });
    // Together, the fourth frame ends at 40 ms. Spaced, 10 cameras and their headroom take 99% of the GPU.
    expect(fleet.sizings.map(({ cameraTiming, hardware }) => [cameraTiming, hardware.gpus, hardware.cost])).toEqual([
      ["drifting", 16, 32],
      ["synchronized", 31, 62],
      ["staggered", 13, 26],
    ]);
    expect(fleet.sizings[0].hardware.linkGbps).toBeCloseTo(120 * 9 * 0.008, 1);
    expect(fleet.assumptions.map(({ otherwise }) => otherwise)).toEqual([
      "the cameras are synchronized",
      "net takes 20% longer",
      "the cameras are staggered",
    ]);
  },
  SLOW_MS,
);

test("plan sizes for the rows at peak, and finds the fewest cores", async () => {
  const repository = parseRepository({
    net: 'backend: "python" instance_group { count: 8 kind: KIND_CPU }',
    reid: 'backend: "onnxruntime" max_batch_size: 64',
  });
  const models = { net: { infer: 25, calls: [{ model: "reid", rows: 5 }] }, reid: { infer: "1n" } };
  const scenario = { requestRate: 940, distribution: "constant", slo: { p99Ms: 100 } };
  const options = { goal: "gpus", vary: [], spareGpus: 0, headroom: 0, peakRows: new Map([["reid", 20]]) };
  const { fleet } = await plan(repository, { models }, scenario, options);
  // A GPU takes 50 frames a second at peak and 200 otherwise, and a core takes 40.
  expect(fleet.sizings.map(({ hardware }) => [hardware.gpus, hardware.coresPerServer])).toEqual([
    [19, 2],
    [5, 5],
  ]);
  await expect(
    plan(repository, { models }, scenario, { ...options, peakRows: new Map([["ried", 1]]) }),
  ).rejects.toThrow(/nothing in the profile calls it/);
});

test("plan takes more GPUs where that saves dearer cores", async () => {
  const repository = parseRepository({ net: 'backend: "python" instance_group { count: 6 kind: KIND_CPU }' });
  const scenario = { cameras: 12, fps: 1, cameraTiming: "synchronized", slo: { p99Ms: 11 } };
  const size = async (goal) =>
    (await plan(repository, onCores(8), scenario, { goal, vary: [], gpuPrice: 1, corePrice: 10 })).fleet.sizings[0]
      .hardware;
  expect(await size("gpus")).toMatchObject({ gpus: 3, cores: 18, cost: 183 });
  expect(await size("cost")).toMatchObject({ gpus: 7, cores: 14, cost: 147 });
});

test("plan does not guess for a card that was not measured", async () => {
  const scenario = (gpu) => ({ cameras: 2, fps: 1, host: { gpu } });
  await expect(plan(detector, card, scenario("H100"))).rejects.toThrow(/was measured on "A2"/);
  expect((await plan(detector, card, scenario("a2"), { vary: [] })).met).toBe(true);
});

test(
  "plan stops at its most cameras on a server, and its most servers",
  async () => {
    const most = await plan(detector, card, { fps: 0.001, requests: 100 }, { vary: [] });
    expect(most.finalists[0].load.cameras).toBe(MAX_CAMERAS);
    const fleet = (requestRate) =>
      plan(
        detector,
        card,
        { requestRate, distribution: "constant" },
        { goal: "gpus", vary: [], spareGpus: 0, headroom: 0 },
      );
    expect((await fleet(99.9 * MAX_SERVERS)).fleet.sizings[0].hardware.gpus).toBe(MAX_SERVERS);
    expect((await fleet(110 * MAX_SERVERS)).met).toBe(false);
  },
  SLOW_MS,
);

test.each([
  [{ goal: "cameras" }, {}, /without a frame rate/],
  [{ goal: "gpus" }, { concurrency: 4 }, /without one level of load/],
  [{ goal: "latency" }, { requestRate: [1, 2] }, /without one level of load/],
  [{ goal: "cost" }, { requestRate: 1 }, /without a price/],
  [{ headroom: -1 }, {}, /`headroom` of -1/],
  [{ goal: "gpus" }, { clients: [{ requestRate: 1 }] }, /with `clients`/],
  [{ gpuPrice: 1 }, { requestRate: 10 }, /`gpuPrice` with the goal latency/],
  [{ keep: ["nte"] }, {}, /Cannot find the model "nte"/],
])("plan refuses %j with %j", async (options, scenario, message) => {
  await expect(plan(detector, card, scenario, options)).rejects.toThrow(message);
});
