import type { Scenario } from "@tritonsim/core";

/** The scenario at the last of its load levels. */
export function atLastLevel(scenario: Scenario): Scenario {
  const last = (levels: number | number[] | undefined) => [levels].flat().at(-1);
  const { concurrency, requestRate, cameras } = scenario;
  return { ...scenario, concurrency: last(concurrency), requestRate: last(requestRate), cameras: last(cameras) };
}

/** The requests for a run of about `least`, and more where that would give each sender only a few turns: 6 for 400, 30 for 10,000. */
export function runLength(least: number, { concurrency, cameras }: Scenario): number {
  return Math.ceil(Math.max(least, 0.3 * Math.sqrt(least) * Math.max(...[concurrency ?? 1, cameras ?? 1].flat())));
}

/** Whole numbers from 1 to `most`, each above the last by the share `step`, or by 1 where that is more. */
export function ladder(most: number, step: number): number[] {
  const rungs = [];
  for (let rung = 1; rung < most; rung += Math.max(1, Math.floor(rung * step))) rungs.push(rung);
  return [...rungs, most];
}

/** The concurrencies that are searched unless others are given: all up to 16, then four for each doubling. */
export const CONCURRENCIES = [
  ...ladder(16, 0),
  ...[4, 8, 16, 32, 64, 128].flatMap((quarter) => [5, 6, 7, 8].map((quarters) => quarters * quarter)),
];
