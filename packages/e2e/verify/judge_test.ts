import { expect, test } from "vitest";
import { judge, overallVerdict } from "./judge.ts";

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
