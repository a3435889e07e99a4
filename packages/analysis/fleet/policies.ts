/** The cheapest fixed fleet, schedule and autoscaler that keep an SLO through a demand. */
import {
  type DemandCurve,
  FLEET_LIMITS,
  InputError,
  type Replicas,
  SCALING_METRICS,
  type ScalingMetric,
} from "@tritonsim/core";
import { type Day, type DaySimulator, DemandLine } from "@tritonsim/simulator";

export type Policy = "fixed" | "schedule" | "autoscaler";

/** Each policy is searched along one ladder: the load that it plans for a replica falls by this factor at each rung. */
const RUNG = 0.98;
const RUNGS = 64;

/** The times that a policy may fail its confirmation and be given more room. */
const RETRIES = 4;

/** Every policy has its worst minutes simulated. Only the answer gets its worst hour, of which they are this share. */
const BRIEF = 0.1;

/** An autoscaler cannot follow a steep rise from few replicas, so these shares of the peak are tried as its minimum. */
const MINIMUM_SHARES = [0, 0.25, 0.5, 0.75];

/** Requests are the metric that depends least on the profile. Another must save this share to be chosen. */
const WORTHWHILE = 0.03;

/** One machine type with its configs, and what it must serve. */
export interface Task {
  /** As it is expected, and with the headroom used up. */
  demand: DemandCurve;
  busier: DemandCurve;
  /** At the slow end of the costs. */
  days: DaySimulator;
  /** The most load that is planned for a replica. */
  load: number;
  failedReplicas: number;
  seed: number;
  effort: number;
}

/** A policy's settings, and its day at the margins. */
export interface Sized {
  policy: Policy;
  scaling: Pick<Replicas, "replicas" | "schedule" | "autoscaler">;
  day: Day;
  /** Confirms it again at the length that an answer needs. It is absent once that is done. */
  confirmFully?: () => Sized;
}

type Ladder = (rung: number) => Sized["scaling"];

function holds({ minutesOutsideSlo }: Day): boolean {
  return minutesOutsideSlo === 0;
}

/** The first rung that holds by steady responses, if any does. */
function firstHolding({ days, busier }: Task, ladder: Ladder): { rung: number; hours: number } | undefined {
  const known = new Map<string, Day>();
  const dayAt = (rung: number) => {
    const key = JSON.stringify(ladder(rung));
    const day = known.get(key) ?? days.run(busier, ladder(rung), { method: "responses" });
    known.set(key, day);
    return day;
  };
  let [failing, rung] = [-1, 0];
  for (; !holds(dayAt(rung)); rung = Math.max(4, 2 * rung)) {
    if (rung >= RUNGS) return undefined;
    failing = rung;
  }
  while (rung - failing > 1) {
    const middle = (failing + rung) >> 1;
    if (holds(dayAt(middle))) rung = middle;
    else failing = middle;
  }
  return { rung, hours: dayAt(rung).replicaHoursPerDay };
}

/** Simulates ramps and worst windows on seeds that the search never used. Without a rung, it shows how the first misses. */
function confirm(task: Task, policy: Policy, ladder: Ladder, from: number | undefined, share = BRIEF): Sized {
  const { days, busier, seed, effort } = task;
  for (let [rung, tries] = [from ?? 0, 0]; ; tries++) {
    const scaling = ladder(rung);
    const fresh = (seed + 1 + tries + (share < 1 ? RETRIES + 1 : 0)) % 2 ** 32;
    const day = days.run(busier, { ...scaling, seed: fresh }, { effort: share * effort });
    if (holds(day) || from === undefined || tries === RETRIES) {
      const confirmFully = () => confirm(task, policy, ladder, from === undefined ? from : rung, 1);
      return { policy, scaling, day, ...(share < 1 && { confirmFully }) };
    }
    rung += 2 ** tries;
    while (rung < RUNGS && JSON.stringify(ladder(rung)) === JSON.stringify(scaling)) rung++;
  }
}

function autoscalerLadder(task: Task, metric: ScalingMetric, minReplicas: number, maxReplicas: number): Ladder {
  return (rung) => {
    const value = task.days.metricAt(metric, task.load * RUNG ** rung, maxReplicas);
    // Kubernetes keeps a metric in thousandths.
    const target = Math.max(0.001, Number(Number(value.toPrecision(3)).toFixed(3)));
    return { autoscaler: { metric, target, minReplicas, maxReplicas } };
  };
}

/** It may grow to the size of the fixed fleet. */
function sizeAutoscaler(task: Task, maxReplicas: number): Sized {
  const least = Math.min(maxReplicas, 1 + task.failedReplicas);
  const minimums = new Set(MINIMUM_SHARES.map((share) => Math.max(least, Math.floor(share * maxReplicas))));
  let best: { ladder: Ladder; rung: number; hours: number } | undefined;
  for (const metric of SCALING_METRICS.filter((one) => task.days.metricAt(one, task.load, maxReplicas) >= 0.01)) {
    for (const minimum of minimums) {
      const bar = (best?.hours ?? Number.POSITIVE_INFINITY) * (1 - WORTHWHILE);
      if (24 * minimum >= bar) break;
      const ladder = autoscalerLadder(task, metric, minimum, maxReplicas);
      const found = firstHolding(task, ladder);
      if (found && found.hours < bar) best = { ladder, ...found };
      if (found?.rung === 0) break;
    }
  }
  return confirm(
    task,
    "autoscaler",
    best?.ladder ?? autoscalerLadder(task, "requests", least, maxReplicas),
    best?.rung,
  );
}

/** The three policies, the simplest first. */
export function sizePolicies(task: Task): Sized[] {
  const peaks = new DemandLine(task.demand).hourlyPeaks();
  const peak = Math.max(...peaks);
  const needed = (level: number, rung: number) =>
    Math.max(1, Math.ceil(level / (task.load * RUNG ** rung) - 1e-9)) + task.failedReplicas;
  if (needed(peak, 0) > FLEET_LIMITS.replicas) {
    const reason = `Cannot plan a fleet of ${needed(peak, 0)} replicas: the limit is ${FLEET_LIMITS.replicas}`;
    throw new InputError(reason, "Plan for a share of the demand, with `growth`");
  }
  const allowed = (level: number, rung: number) => Math.min(FLEET_LIMITS.replicas, needed(level, rung));
  const size = (policy: Policy, ladder: Ladder) => confirm(task, policy, ladder, firstHolding(task, ladder)?.rung);
  const fixed = size("fixed", (rung) => ({ replicas: allowed(peak, rung) }));
  const schedule = size("schedule", (rung) => ({ schedule: peaks.map((level) => allowed(level, rung)) }));
  return [fixed, schedule, sizeAutoscaler(task, fixed.day.peakReplicas)];
}
