import { expect, test } from "vitest";
import { judge, overallVerdict } from "./judge.ts";
import { hostNoise } from "./noise.ts";

const prediction = (throughput, mean = 4000 / throughput) => ({ throughput, latencyMs: { mean, p95: 2 * mean } });
const measurement = (throughput, { spread = 0.01, mean = 4000 / throughput, ...flags } = {}) => ({
  throughput,
  throughputRange: [throughput * (1 - spread), throughput * (1 + spread)],
  latencyMs: { mean, p95: 2 * mean },
  latencySpread: spread,
  ...flags,
});
const changes = [{ model: "m", field: "instance_group[0].count", expected: "2", served: "1" }];
const otherWork = [{ model: "m", field: "parameters.size.string_value", expected: '"1"', served: '"2"' }];
const slowdowns = [{ model: "m", share: 0.3 }];

function outcome(measured, evidence = {}, options = {}) {
  const { verdict, reason } = judge(
    { measured, predicted: prediction(100), sinceCalibration: [], slowdowns: [], ...evidence },
    options,
  );
  return `${verdict}: ${reason}`;
}

test.each([
  ["within the tolerance", measurement(91), {}, /^ok/],
  [
    "a slower model",
    measurement(77),
    { slowdowns },
    /^regression: Throughput is 23% below.*30% longer.*another process/,
  ],
  [
    "a model that a parameter slows",
    measurement(77),
    { slowdowns, sinceCalibration: otherWork },
    /^regression.*never saw.*size/,
  ],
  [
    "executions that share more than calibration saw",
    measurement(77),
    { slowdowns, sinceCalibration: changes },
    /^mispredicted.*m takes 30% longer/,
  ],
  ["a faster server under a new config", measurement(130), { sinceCalibration: changes }, /^mispredicted/],
  [
    "other configs that explain only a part",
    measurement(70),
    { drift: { changes, predicted: prediction(51) }, sinceCalibration: changes },
    /^config.*, and the server does not run/,
  ],
  ["slower outside the models", measurement(77), {}, /^regression.*network.*another process/],
  ["latency alone", measurement(100, { mean: 60 }), {}, /^regression: Latency is 50% above/],
  [
    "unpredicted overload",
    measurement(95, { overloaded: true, unstable: true }),
    {},
    /^regression: The server is overloaded/,
  ],
  [
    "predicted overload",
    measurement(95, { overloaded: true, mean: 9000 }),
    { predicted: { ...prediction(100), overloaded: true } },
    /^ok/,
  ],
  [
    "a server with other configs",
    measurement(50),
    { drift: { changes, predicted: prediction(51) } },
    /^config.*because.*count is 1, not 2/,
  ],
  [
    "other configs and a slower model",
    measurement(38),
    { drift: { changes, predicted: prediction(51) }, slowdowns },
    /^regression/,
  ],
  [
    "a config that the profile never saw",
    measurement(77),
    { sinceCalibration: changes },
    /^mispredicted.*never saw.*count is 1, not 2.*only the prediction missed/,
  ],
  [
    "clients that calibration never saw together",
    measurement(77),
    { slowdowns, newNeighbours: ["n"] },
    /^mispredicted.*30% longer.*beside n/,
  ],
  ["a faster server", measurement(130), {}, /^stale/],
  ["a miss within the interval", measurement(88, { spread: 0.04 }), {}, /^noisy.*own uncertainty/],
  ["a hit with a wide interval", measurement(100, { spread: 0.2 }), {}, /^noisy.*varies/],
  ["a run that never settled", measurement(60, { unstable: true }), { slowdowns }, /^noisy.*did not settle/],
  ["other clients", measurement(60, { otherTraffic: true }), { slowdowns }, /^noisy.*other clients/],
  ["a limited client", measurement(60, { clientLimited: true }), {}, /^noisy.*itself the limit/],
  ["half a millisecond", measurement(100, { mean: 1.5 }), { predicted: prediction(100, 1) }, /^ok/],
])("%s", (_, measured, evidence, expected) => {
  expect(outcome(measured, evidence)).toMatch(expected);
});

const onHost = (lostShare, probeMs = 1, serverCores = 1) => ({
  host: { cores: 2, serverCores, generatorCores: 0, outsideCores: 2 * lostShare, stolenCores: 0, lostShare, probeMs },
});
const calibrated = { lostShare: 0.01, probeMs: 1 };

test.each([
  ["a slower model on a quiet host", measurement(77, onHost(0.02, 1.05)), {}, /^regression.*explains only a part/],
  ["a slower model on an idle host", measurement(77, onHost(0)), {}, /^regression.*CPU does not explain it/],
  ["other processes", measurement(77, onHost(0.2)), {}, /^noisy.*took 0.40 of the host's 2 cores.*20% of its speed/],
  ["more than they explain", measurement(50, onHost(0.2)), {}, /^regression.*only a part: other processes/],
  ["a faster server, which they cannot explain", measurement(130, onHost(0.3)), {}, /^stale/],
  ["slower cores", measurement(77, onHost(0, 1.5)), {}, /^noisy.*took 50% longer on this host/],
  ["a probe that wanders", measurement(77, onHost(0.01, 1.25)), {}, /^regression/],
  ["slower cores under a model that needs none", measurement(77, onHost(0, 1.5, 0.05)), {}, /^regression/],
  ["faster cores", measurement(130, onHost(0, 0.6)), {}, /^noisy.*took 40% less time/],
  ["a busy calibration", measurement(130, onHost(0)), { lostShare: 0.3 }, /^noisy.*cost the calibration runs 30%/],
  ["a queue that a little noise lengthens", measurement(100, { mean: 90, ...onHost(0.08) }), { load: 0.85 }, /^noisy/],
  ["the same latency at a light load", measurement(100, { mean: 90, ...onHost(0.08) }), { load: 0.3 }, /^regression/],
  ["an overload that noise can cause", measurement(92, { overloaded: true, ...onHost(0.2) }), { load: 0.85 }, /^noisy/],
  ["one that it cannot", measurement(92, { overloaded: true, ...onHost(0.2) }), { load: 0.5 }, /^regression/],
  ["a full host, from afar", measurement(77, { cpuUtilization: 0.98 }), {}, /^noisy.*98% busy where.*25%/],
  ["one with cores to spare", measurement(77, { cpuUtilization: 0.5 }), {}, /^regression/],
])("with the host's noise: %s", (_, measured, { load, ...then }, expected) => {
  const noise = hostNoise(measured, { usage: { cores: 1, cpu: 0.25 } }, [{ ...calibrated, ...then }]);
  expect(outcome(measured, { noise, load })).toMatch(expected);
});

test("the tolerances and the percentile can be chosen", () => {
  expect(outcome(measurement(91), {}, { tolerance: 0.05 })).toMatch(/^regression/);
  expect(outcome(measurement(100, { mean: 60 }), {}, { latencyTolerance: 0.6 })).toMatch(/^ok/);
  const longTail = { ...measurement(100), latencyMs: { mean: 40, p95: 160 } };
  expect(outcome(longTail)).toMatch(/^ok/);
  expect(outcome(longTail, {}, { percentile: 95 })).toMatch(/^regression: Latency is 100% above/);
});

test("a failure outweighs noise, and noise outweighs success", () => {
  const of = (...verdicts) => overallVerdict(verdicts.map((verdict) => ({ verdict })));
  expect(of("noisy", "mispredicted")).toBe("mispredicted");
  expect([of("ok", "noisy", "config"), of("ok", "noisy"), of("ok")]).toEqual(["config", "noisy", "ok"]);
});
