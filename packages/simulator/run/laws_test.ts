// What must hold for any repository under any load.
import { parseRepository } from "@tritonsim/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { deployment, load } from "../testdata/deployments.ts";
import { near, point, predict } from "../testdata/models.ts";
import { capacityLimits } from "./simulate.ts";

const RUNS = Number(process.env.RUNS ?? 100);

function forAll(refuses, loads, check, numRuns = RUNS) {
  const property = fc.property(deployment({ refuses }), loads, ({ configs, costs, scenario }, level) => {
    check(configs, costs, { ...scenario, ...level });
  });
  fc.assert(property, { numRuns, endOnFailure: true });
}

function observed(configs, costs, scenario) {
  const [requests, executions] = [[], []];
  const observer = { request: (record) => requests.push(record), execution: (record) => executions.push(record) };
  return { requests, executions, found: point(configs, costs, { ...scenario, requests: 300 }, { observer }) };
}

/** The most of some stretches of time that overlap. */
function mostAtOnce(stretches) {
  const edges = stretches.flatMap(([from, to]) => [
    [from + 1e-6, 1],
    [to, -1],
  ]);
  let [level, most] = [0, 0];
  for (const [, change] of edges.sort((a, b) => a[0] - b[0])) {
    level += change;
    most = Math.max(most, level);
  }
  return most;
}

test("every run ends, each request is answered once, and no batch passes its maximum", () => {
  forAll(true, load, (configs, costs, scenario) => {
    const { requests, executions } = observed(configs, costs, scenario);
    const { models } = parseRepository(configs);
    expect(requests.length).toBeGreaterThan(300);
    expect(requests.toSorted((a, b) => a.id - b.id).filter(({ id }, index) => id !== index)).toEqual([]);
    expect(requests.filter(({ arrivalMs, endMs }) => !(endMs >= arrivalMs))).toEqual([]);
    const isOversized = ({ model, batchSize }) => batchSize > models.get(model).config.max_batch_size;
    expect(executions.filter((run) => isOversized(run) || !(run.batchSize >= run.requests.length))).toEqual([]);
  });
});

test("where nothing refuses, each request runs in a model exactly as often as its path says", () => {
  forAll(false, load, (configs, costs, scenario) => {
    const { requests, executions } = observed(configs, costs, scenario);
    const steps = (name) => configs[name].match(/model_name: "a"/g)?.length ?? 0;
    const inA = { a: 1, b: 0, client: 1, e: steps("e") + (configs.e.includes("inner") ? steps("inner") : 0) };
    const runs = new Array(requests.length).fill(0);
    for (const { model, requests } of executions) for (const id of model === "a" ? requests : []) runs[id]++;
    expect(requests.filter(({ id, model, status }) => runs[id] !== (status === "ok" ? inA[model] : 0))).toEqual([]);
    expect(requests.filter(({ status }) => status === "rejected")).toEqual([]);
  });
});

test("no instance, GPU, core, link, thread or rate-limiter resource is used past its capacity", () => {
  forAll(true, load, (configs, costs, scenario) => {
    const { executions, found } = observed(configs, costs, scenario);
    const { gpus, cpu = 0, link = 0, client = 0, resources = {} } = found.usage;
    const busy = Object.values(found.models).map(({ utilization }) => utilization);
    expect(Math.max(...gpus, cpu, link, client, ...Object.values(resources), ...busy)).toBeLessThan(1 + 1e-9);
    for (const key of new Set(executions.map(({ model, instance }) => model + instance))) {
      const own = executions.filter(({ model, instance }) => model + instance === key);
      // A TensorRT instance copies while it computes, but computes one batch at a time.
      const overlaps = configs[own[0].model].includes("tensorrt");
      const held = own.map((run) => (overlaps ? [run.inferStartMs, run.inferEndMs] : [run.startMs, run.endMs]));
      expect(mostAtOnce(held)).toBe(1);
    }
    for (const gpu of costs.host.gpuSharing === "turns" ? gpus.keys() : []) {
      const own = executions.filter((run) => run.gpu === gpu && run.deviceMs > 0);
      expect(mostAtOnce(own.map((run) => [run.inferEndMs - run.deviceMs, run.inferEndMs]))).toBeLessThan(2);
    }
  });
});

test("Little's law: a closed loop's counted answers, times their latency, give its concurrency", () => {
  forAll(false, fc.record({ concurrency: fc.integer({ min: 1, max: 12 }) }), (configs, costs, scenario) => {
    // Under DELAY a request may never be answered, and so never be counted.
    fc.pre(!Object.values(configs).some((text) => text.includes("DELAY")));
    const { requestCount, simulatedSeconds, latencyMs } = point(configs, costs, { ...scenario, requests: 1500 });
    expect((requestCount / simulatedSeconds / 1000) * latencyMs.mean).toEqual(near(scenario.concurrency, 0.03));
  });
});

test("no load passes a ceiling", () => {
  forAll(false, fc.record({ concurrency: fc.constantFrom(4, 16, 64) }), (configs, costs, scenario) => {
    const [{ ceiling }] = capacityLimits(parseRepository(configs), costs, scenario);
    const { throughput, throughputRange } = point(configs, costs, { ...scenario, requests: 2500 });
    expect(throughput - 3 * (throughput - throughputRange[0])).toBeLessThan(1.01 * ceiling);
  });
});

test("the same seed gives the same bytes, and another seed other draws", () => {
  let differing = 0;
  const check = (configs, costs, scenario) => {
    const bytes = (seed) => JSON.stringify(predict(configs, costs, { ...scenario, seed }, { effort: 0.02 }));
    const first = bytes(scenario.seed);
    if (bytes(scenario.seed + 1) !== first) differing++;
    expect(bytes(scenario.seed)).toBe(first);
  };
  forAll(true, load, check, 40);
  expect(differing).toBeGreaterThan(20);
});
