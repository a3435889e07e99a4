import { sequenceSettings } from "@tritonsim/core";
import { expect, test } from "vitest";
import { loadLevels } from "./schedule.ts";

function sends(scenario, count) {
  const taken = [];
  for (const send of loadLevels(scenario, 1)[0].schedule.sends) if (taken.push(send) === count) break;
  return taken;
}
const times = (scenario, count) => sends(scenario, count).map(({ atMs }) => atMs);

test("a constant rate is evenly spaced, and dealt among the sources in turn", () => {
  expect(sends({ requestRate: 50, sequences: 2 }, 3)).toEqual([
    { atMs: 0, source: 0 },
    { atMs: 20, source: 1 },
    { atMs: 40, source: 0 },
  ]);
});

test("Poisson gaps have the mean of the rate, are exponential, and repeat with the seed", () => {
  const scenario = { requestRate: 100, distribution: "poisson" };
  const all = times(scenario, 20_000);
  expect(all.at(-1) / all.length).toBeCloseTo(10, 0);
  expect(all.filter((time, index) => time - all[index - 1] > 10).length / all.length).toBeCloseTo(Math.exp(-1), 1);
  expect(times(scenario, 5)).toEqual(all.slice(0, 5));
  expect(times({ ...scenario, seed: 2 }, 5)).not.toEqual(all.slice(0, 5));
});

test("bursts keep the mean rate", () => {
  const all = times({ requestRate: 100, distribution: "bursty", burstSize: 4 }, 40_000);
  expect(new Set(all).size).toBe(10_000);
  expect(all.at(-1) / all.length).toBeCloseTo(10, 0);
});

test("cameras are staggered, synchronized or drifting", () => {
  expect(times({ cameras: 2, fps: 10 }, 4)).toEqual([0, 50, 100, 150]);
  expect(times({ cameras: 2, fps: 10, cameraTiming: "synchronized" }, 4)).toEqual([0, 0, 100, 100]);
  const drifting = times({ cameras: 5, fps: 10, cameraTiming: "drifting" }, 5000);
  expect(drifting).toEqual(drifting.toSorted((a, b) => a - b));
  expect(drifting.at(-1) / 100_000).toBeCloseTo(1, 1);
});

test("recorded arrivals are sorted, and start at once", () => {
  const arrivals = [{ arrivalMs: 1500, batchSize: 2 }, { arrivalMs: 1000 }];
  expect(sends({ arrivals }, 9)).toMatchObject([{ atMs: 0 }, { atMs: 500, kind: { batchSize: 2 } }]);
});

test("a camera's sequence has a length only if it is given one", () => {
  expect(sequenceSettings({ cameras: 2 })).toBeUndefined();
  expect(sequenceSettings({ cameras: 2, sequenceLength: 5 })).toEqual({
    sequenceLength: 5,
    sequenceLengthVariation: 20,
  });
});

test("a load that is ambiguous or incomplete is refused", () => {
  expect(() => loadLevels({ concurrency: 1, requestRate: 1 }, 1)).toThrow("two kinds of load");
  expect(() => loadLevels({ cameras: 1 }, 1)).toThrow("without the other");
  expect(() => loadLevels({ fps: 10 }, 1)).toThrow("without the other");
});
