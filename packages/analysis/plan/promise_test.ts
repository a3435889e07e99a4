// Plans over generated deployments, held against long runs that the planner never saw. PLANS=100 tries more of them.
import { expect, test } from "vitest";
import { plan } from "./plan.ts";
import { betterPlans, heldAt, smallStudy } from "./testdata/small_studies.ts";

const RUNS = Number(process.env.PLANS ?? 8);
const FIRST = Number(process.env.FIRST_PLAN ?? 1);

test(
  "19 plans in 20 hold at their margins in a run ten times as long, 19 in 20 are within 3% of the best, and all within 5%",
  async () => {
    const found = [];
    for (let seed = FIRST; seed < FIRST + RUNS; seed++) {
      const { study, options } = smallStudy(seed);
      const { met, terms, finalists } = await plan(study.repository, study.profile, study.scenario, options);
      const [{ settings, load }] = finalists;
      const holds = heldAt(study, settings, load, 10 * terms.requests) !== undefined;
      const beaten = (factor) => betterPlans(study, options, settings, load, factor).slice(0, 1);
      const better = met && holds ? beaten(1.03) : [];
      found.push({ seed, met, holds, load, better, farBetter: better.length > 0 ? beaten(1.05) : [] });
      if (process.env.PLANS) console.log(JSON.stringify(found.at(-1)));
    }
    const plans = found.filter(({ met }) => met);
    expect(plans.length).toBeGreaterThan(0.8 * RUNS);
    expect(plans.filter(({ holds }) => !holds).length).toBeLessThanOrEqual(0.05 * plans.length);
    expect(plans.filter(({ better }) => better.length > 0).length).toBeLessThanOrEqual(Math.ceil(0.05 * plans.length));
    expect(plans.filter(({ farBetter }) => farBetter.length > 0)).toEqual([]);
  },
  RUNS * 120_000,
);
