/** The short cut through a day, beside a simulation of every request, on generated days. */
import { type DemandCurve, formatPercent, Random, type Replicas, type Scenario } from "@tritonsim/core";
import type { Day } from "@tritonsim/simulator";
import { library, middle, report, timed } from "./harness.ts";

const DAYS = 35;
/** The fleets of the last days are so large that only a sample of their replicas is simulated. */
const LARGE_DAYS = 5;
const TARGET = 0.05;
const FPS = 5;
const POLICIES = ["fixed", "schedule", "requests", "gpu", "queue"] as const;

/** Day number `seed`: a model, a curve of half-hours with a hump and noise, a balancer, and a policy sized for them. */
function generated(seed: number) {
  const random = new Random(seed, "day");
  const between = (low: number, high: number) => low + (high - low) * random.uniform();
  const pick = <T>(...choices: [T, ...T[]]) => choices[Math.floor(between(0, choices.length))] ?? choices[0];
  const [maxBatch, baseMs, itemMs] = [pick(1, 4, 8), between(20, 50), between(5, 15)];
  const tensors = ["input", "output"].map((kind) => `${kind} { name: "${kind}" data_type: TYPE_FP32 dims: 4 }`);
  const config = `backend: "onnxruntime" max_batch_size: ${maxBatch} ${tensors.join(" ")} dynamic_batching {}`;
  const infer = { ms: `${baseMs.toFixed(1)}+${itemMs.toFixed(1)}n`, spread: between(0, 0.3) };
  const isCameras = seed % 3 === 0;
  const each = (between(0.5, 0.75) * 1000 * maxBatch) / (baseMs + itemMs * maxBatch);
  const [peak, peakHour, trough] = [
    seed > DAYS - LARGE_DAYS ? between(800, 1000) : each * between(3, 8),
    between(9, 20),
    between(0.1, 0.4),
  ];
  const rates = Array.from({ length: 48 }, (_, half) => {
    const hump = (1 + Math.cos(((half / 2 - peakHour) * Math.PI) / 12)) / 2;
    return peak * (trough + (1 - trough) * hump ** 2) * between(0.85, 1.15);
  });
  const demand: DemandCurve = rates.map((rate, half) => ({
    seconds: 1800 * half,
    ...(isCameras ? { cameras: rate / FPS } : { requestRate: rate }),
  }));
  const [repository, profile] = [library.parseRepository({ net: config }), { models: { net: { infer } } }];
  const policy = POLICIES[seed % POLICIES.length] ?? "fixed";
  const needed = (some: number[]) => Math.ceil(Math.max(...some) / each);
  const [steady] = library.simulate(repository, profile, { requestRate: 0.9 * each, distribution: "poisson" }).points;
  const targets = { requests: 0.9 * each, gpu: 0.9 * (steady?.usage.gpus[0] ?? 0), queue: steady?.models.net?.queueMs };
  const schedule = Array.from({ length: 24 }, (_, hour) => needed([...rates, ...rates].slice(2 * hour, 2 * hour + 3)));
  const replicas: Replicas =
    policy === "fixed"
      ? { replicas: needed(rates) }
      : policy === "schedule"
        ? { schedule }
        : { autoscaler: { metric: policy, target: targets[policy] ?? 1, maxReplicas: 2 * needed(rates) } };
  const balancer = isCameras ? "least-requests" : pick("random", "round-robin", "least-requests");
  const scenario: Scenario = { ...replicas, balancer, seed, ...(isCameras && { fps: FPS }) };
  const run = (method: "short-cut" | "full", changes: Scenario = {}) =>
    timed(() => library.simulateDay(repository, profile, { ...scenario, ...changes }, demand, { method }));
  return { name: `${needed(rates)} replicas, ${policy}, ${isCameras ? "cameras" : balancer}`, run };
}

function errors(day: Day, truth: Day) {
  const worst = ({ windows, worstWindow }: Day) => windows[worstWindow]?.latencyMs.p99 ?? Number.NaN;
  return { hours: day.replicaHoursPerDay / truth.replicaHoursPerDay - 1, p99: worst(day) / worst(truth) - 1 };
}

/** Prints each day's errors, then their median and their worst. A miss is shown beside two full runs of other seeds. */
export function benchShortCut(): void {
  const days = Array.from({ length: DAYS }, (_, index) => index + 1).map((seed) => {
    const { name, run } = generated(seed);
    const [short, full] = [run("short-cut"), run("full")];
    const { hours, p99 } = errors(short.result, full.result);
    const chance = Math.abs(p99) > TARGET && errors(run("full", { seed: seed + DAYS }).result, full.result).p99;
    const aside = chance === false ? "" : ` (in full with another seed: ${formatPercent(chance, 1)})`;
    console.log(
      `  day ${seed}, ${name}: replica-hours ${formatPercent(hours, 1)}, p99 ${formatPercent(p99, 1)}${aside}`,
    );
    return { hours: Math.abs(hours), p99: Math.abs(p99), speedUp: full.cpuMs / short.cpuMs };
  });
  for (const [key, figure] of [["hours", "Replica-hours"] as const, ["p99", "The worst window's p99"] as const]) {
    const all = days.map((day) => day[key]);
    const within = all.filter((error) => error <= TARGET).length;
    const spread = `median ${formatPercent(middle(all), 1)}, worst ${formatPercent(Math.max(...all), 1)}`;
    report(`${figure}: ${spread}, ${within} of ${DAYS} days within`, formatPercent(TARGET), within === DAYS);
  }
  console.log(`The short cut is ${middle(days.map(({ speedUp }) => speedUp)).toFixed(1)}x as fast, in the median`);
}
