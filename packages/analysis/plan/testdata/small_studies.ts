/** Spaces that are small enough to try whole, and their true best. */
import { applySettings, parseRepository, Random, type Scenario } from "@tritonsim/core";
import { capacityLimits, simulate, sloMisses } from "@tritonsim/simulator";
import type { Point } from "../../../simulator/run/prediction.ts";
import type { Study } from "../evaluate.ts";
import type { PlanOptions } from "../plan.ts";
import { buildSpace, type Choice, settingsOf } from "../space.ts";
import { drawPipeline } from "./pipelines.ts";

/** A study of one to three models, whose goal, limits and settings to vary depend on the seed. */
export function smallStudy(seed: number): { study: Study; options: PlanOptions } {
  const random = new Random(seed, "study");
  const length = 1 + Math.floor(3 * random.uniform());
  const { configs, models } = drawPipeline(random, length, length === 1 ? 8 : 4);
  const varied: PlanOptions["vary"][] = [undefined, ["instances", "delay"], ["instances", "preferred"]];
  const engineMaxBatch = new Map(Object.keys(models).map((name) => [name, length === 1 ? 8 : 4]));
  const options = { vary: varied[length - 1], maxInstances: 5 - length, engineMaxBatch };
  const slo = { p99Ms: Math.round(length * (12 + 16 * random.uniform())) };
  const loads: Scenario[] = [
    { concurrency: [1, 2, 4, 6, 8, 12], slo },
    { requestRate: Math.round(60 + 100 * random.uniform()), distribution: "poisson", slo: { p95Ms: 1000 } },
    { cameras: Array.from({ length: 60 }, (_, index) => index + 1), fps: 20, slo },
  ];
  const scenario = { ...loads[seed % loads.length], seed, requests: 2500 };
  const profile = { host: { cores: 3, gpuMemoryMb: 2000 }, models };
  return { study: { repository: parseRepository(configs), profile, scenario }, options };
}

/** What a small study's goal makes greatest. */
export function score(point: Point, { slo }: Scenario): number {
  return slo?.p95Ms === undefined ? point.throughput : 1 / point.latencyMs.p95;
}

/** The highest score of any configuration at any load, or `toBeat` if none is higher. It uses the simulator alone. */
export function exhaustiveBest(study: Study, options: PlanOptions, toBeat: number): number {
  const { repository, profile, scenario } = study;
  const choices = buildSpace(study, options).reduce<Choice[]>(
    (partial, dimension) => partial.flatMap((choice) => dimension.options.map((option) => [...choice, option])),
    [[]],
  );
  const levels: Scenario[] = [scenario.concurrency ?? scenario.cameras ?? 0]
    .flat()
    .map((count) => (scenario.concurrency ? { concurrency: count } : scenario.cameras ? { cameras: count } : {}));
  const limitMs = scenario.slo?.p99Ms ?? Number.POSITIVE_INFINITY;
  let best = toBeat;
  for (const choice of choices.reverse()) {
    const variant = applySettings(repository, settingsOf(choice));
    const ceiling =
      capacityLimits(variant, profile, scenario, { trusted: true })[0]?.ceiling ?? Number.POSITIVE_INFINITY;
    for (const level of ceiling < best ? [] : levels) {
      const offered = Number(level.cameras) * Number(scenario.fps);
      if (offered <= best || offered > 1.02 * ceiling) continue;
      const { points, memory } = simulate(variant, profile, { ...scenario, ...level }, { trusted: true });
      // Once a limit is reached, more load only adds latency.
      if (points.some(({ bottleneck, latencyMs }) => bottleneck.reached && latencyMs.p99 > 1.5 * limitMs)) break;
      const good = points.filter((point) => sloMisses(point, scenario.slo ?? {}).length === 0);
      if (memory.every(({ fits }) => fits)) best = Math.max(best, ...good.map((point) => score(point, scenario)));
    }
  }
  return best;
}
