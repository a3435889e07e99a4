import { parseRepository } from "@tritonsim/core";
import { simulateDay } from "@tritonsim/simulator";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { costOf, model, near } from "../../simulator/testdata/models.ts";
import { manifestOf } from "./manifest.ts";
import { planFleet } from "./plan_fleet.ts";

const repository = parseRepository({ m: model() });
const slo = { p99Ms: 600 };
const rates = (byHour) => byHour.map(([hour, requestRate]) => ({ seconds: 3600 * hour, requestRate }));
const DEMAND = rates([
  [0, 4],
  [6, 4],
  [12, 40],
  [18, 20],
]);
const offer = (name, infer, price) => ({ name, price, profile: costOf({ infer }) });
const planned = (scenario, demand, offers) =>
  planFleet(repository, {}, { slo, ...scenario }, demand, { offers, vary: [], effort: 0.2 });

const offers = [offer("slow", 100, 1), offer("fast", 50, 1.5), offer("unfit", 700, 0.01)];
const plan = await planned({}, DEMAND, offers);

test("the fleets that hold come cheapest first, and a month is 730 hours", () => {
  const costs = plan.fleets.map(({ monthlyCost }) => monthlyCost);
  expect([plan.met, plan.offer, costs]).toEqual([true, "fast", costs.toSorted((a, b) => a - b)]);
  expect(plan.unfit.map((one) => one.offer)).toEqual(["unfit"]);
  const [fixed, schedule] = ["fixed", "schedule"].map((policy) =>
    plan.fleets.find((one) => one.offer === "slow" && one.policy === policy),
  );
  expect(fixed).toMatchObject({ replicaHoursPerDay: 24 * fixed.replicas, monthlyCost: near(730 * fixed.replicas) });
  expect(schedule.monthlyCost).toBeLessThan(0.7 * fixed.monthlyCost);
});

test("each of them keeps the SLO when every request of the day is simulated on another seed, at the bill that was given", () => {
  expect(new Set(plan.fleets.map(({ policy }) => policy)).size).toBe(3);
  for (const { offer: name, replicas, schedule, autoscaler, replicaHoursPerDay } of plan.fleets) {
    const { profile } = offers.find((one) => one.name === name);
    const day = simulateDay(repository, profile, { replicas, schedule, autoscaler, slo, seed: 99 }, DEMAND, {
      method: "full",
    });
    expect(day).toMatchObject({ minutesOutsideSlo: 0, replicaHoursPerDay: near(replicaHoursPerDay, 0.05) });
  }
});

test("no autoscaler follows a step that a schedule is ready for", async () => {
  const step = rates([
    [0, 2],
    [9, 2],
    [9.001, 60],
    [17, 60],
    [17.001, 2],
  ]);
  const { fleets, missed } = await planned({ startupSeconds: 600 }, step, [offer("slow", 100, 1)]);
  const [autoscaler] = [...fleets, ...missed].filter(({ policy }) => policy === "autoscaler");
  expect(fleets[0].policy).toBe("schedule");
  expect(autoscaler.minutesOutsideSlo > 0 || autoscaler.monthlyCost > 1.5 * fleets[0].monthlyCost).toBe(true);
});

test("a failure takes a replica more, and a balancer that evens the load takes fewer", async () => {
  const fixed = async (scenario) =>
    (await planned(scenario, rates([[0, 40]]), [offer("slow", 100, 1)])).fleets.find(({ policy }) => policy === "fixed")
      .replicas;
  const usual = await fixed({});
  expect(await fixed({ failedReplicas: 1 })).toBe(usual + 1);
  expect(await fixed({ balancer: "least-requests" })).toBeLessThan(usual);
});

test.each([
  [{ slo: {} }, offers, "without a limit on latency"],
  [{ replicas: 3 }, offers, "are given"],
  [{}, [offers[0], offers[0]], "two offers of one name"],
  [{}, [offers[0], { name: "free" }], "lack a price"],
])("%j is refused", async (scenario, given, message) => {
  await expect(planned(scenario, DEMAND, given)).rejects.toThrow(message);
});

test("a manifest holds its autoscaler, and a model's name stays text in it", () => {
  const name = 'a.b"\n<<x>>';
  const { yaml, query } = manifestOf(
    { metric: "queue", target: 12.5, maxReplicas: 9 },
    { entries: ["e"], used: [name, "e"] },
  );
  expect(parse(yaml).spec).toMatchObject({
    minReplicas: 1,
    maxReplicas: 9,
    metrics: [{ pods: { target: { averageValue: "12500m" } } }],
    behavior: { scaleDown: { stabilizationWindowSeconds: 300 } },
  });
  expect(query).toContain(String.raw`model=~"a\\.b\"\n\u003c\u003cx\u003e\u003e|e"`);
  const { rules } = parse(/^# rules:.*?(?=^\w)/ms.exec(yaml)[0].replace(/^# /gm, ""));
  expect(rules[0].name.as).toBe(parse(yaml).spec.metrics[0].pods.metric.name);
  expect(rules[0].metricsQuery.replaceAll("<<.GroupBy>>", "pod").replaceAll("<<.LabelMatchers>>,", "")).toBe(query);
});
