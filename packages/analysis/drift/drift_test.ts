import { parseRepository } from "@tritonsim/core";
import { expect, test } from "vitest";
import { modelConfig } from "../calibrate/testdata/recording.ts";
import { monitoredRun } from "../windows/testdata/monitored.ts";
import { drift } from "./drift.ts";

const onGpu = modelConfig({ maxBatch: 16, batcher: "dynamic_batching {}", kind: "KIND_GPU" });
const SHARING = { a: onGpu, b: onGpu };
const costs = (a, b) => ({ models: { a: { infer: a }, b: { infer: b } } });
const PROFILE = costs("8+1n", "4+2n");
const both = (rates) => rates.map((requestRate) => ({ clients: ["a", "b"].map((model) => ({ model, requestRate })) }));
const driftOf = (configs, profile, truth, loads, options) =>
  drift(parseRepository(configs), profile, monitoredRun(configs, truth, loads), options);
const verdicts = ({ verdict, models }) => [
  verdict,
  ...models.map((one) => `${one.model} ${one.figure} ${one.verdict}`).sort(),
];

test("more traffic, with its larger batches and longer waits, is no drift", () => {
  expect(verdicts(driftOf(SHARING, PROFILE, PROFILE, both([100, 160, 200])))).toEqual([
    "ok",
    "a computeMs ok",
    "b computeMs ok",
  ]);
});

test("the model that slowed is named, and not the one that waits for it on the GPU", () => {
  const result = driftOf(SHARING, PROFILE, costs("12+1.5n", "4+2n"), both([30, 60, 120]));
  expect(verdicts(result)).toEqual(["refuted", "a computeMs moved", "b computeMs ok"]);
  expect(result.models[0].change).toBeCloseTo(0.5, 1);
  const ofOther = driftOf(SHARING, PROFILE, costs("12+1.5n", "4+2n"), both([30, 60, 120]), {
    scenario: { model: "b" },
  });
  expect(ofOther.verdict).toBe("ok");
});

test("a caller that sends more rows has moved in its calls, and neither model in its time", () => {
  const configs = { caller: modelConfig({ backend: "python", count: 8 }), callee: onGpu };
  const withRows = (rows) => ({
    models: { caller: { infer: 10, calls: [{ model: "callee", rows }] }, callee: { infer: "5+1n" } },
  });
  const result = driftOf(configs, withRows(3), withRows(5), [20, 60]);
  expect(verdicts(result)).toEqual([
    "refuted",
    "callee computeMs ok",
    "caller calledItems moved",
    "caller computeMs ok",
  ]);
});

test("a few requests, or a model with no cost, leave it open", () => {
  expect(driftOf(SHARING, PROFILE, PROFILE, both([0.5])).verdict).toBe("noisy");
  const result = driftOf(SHARING, { models: { a: PROFILE.models.a } }, PROFILE, both([5, 5]));
  expect(result).toMatchObject({
    verdict: "noisy",
    leftOut: [{ model: "b", reason: 'the profile has no cost for "b"' }],
  });
});
