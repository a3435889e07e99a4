import type { Scenario } from "@tritonsim/core";

/** The scenario at the last of its load levels. */
export function atLastLevel(scenario: Scenario): Scenario {
  const last = (levels: number | number[] | undefined) => [levels].flat().at(-1);
  const { concurrency, requestRate, cameras } = scenario;
  return { ...scenario, concurrency: last(concurrency), requestRate: last(requestRate), cameras: last(cameras) };
}

/** The requests for a run of about `least`, and more where that would give each sender only a few turns. */
export function runLength(least: number, { concurrency, cameras }: Scenario): number {
  return Math.ceil(least * Math.max(1, Math.max(...[concurrency ?? 1, cameras ?? 1].flat()) / 32));
}
