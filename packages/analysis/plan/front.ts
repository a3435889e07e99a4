/** The trade-offs that a search came across. */
import { sumOf } from "@tritonsim/core";
import { type Candidate, candidateOf } from "./candidates.ts";
import { complexityOf } from "./simplicity.ts";
import type { Trial, Trials } from "./trials.ts";

/** A point on the front must beat the one before it by this share, which keeps noise off it. */
const STEP = 0.02;

/** Latencies this close differ by rounding alone. */
const SAME_LATENCY = 0.001;

/** The most points on the front. */
const MOST_POINTS = 12;

/** The instances of all models in a point. */
export function instancesIn({ point }: Pick<Trial, "point">): number {
  return sumOf(Object.values(point?.models ?? {}), ({ instances }) => instances);
}

/**
 * The Pareto front of the long runs at the margins, by rising latency: each point has more throughput than the one before, or
 * where the load is fixed, fewer instances. Latency may be above the SLO's, but no other limit is missed.
 */
export async function paretoFront(trials: Trials, best: Trial, answer: Candidate): Promise<Candidate[]> {
  const { figure, objective, slos } = trials.goal;
  const latency = ({ point }: Trial) => point?.latencyMs[figure] ?? Number.POSITIVE_INFINITY;
  const gain = (trial: Trial) => (objective === "latency" ? 1 / instancesIn(trial) : (trial.point?.throughput ?? 0));
  const frontOf = (list: Trial[]): Trial[] => {
    const front: Trial[] = [];
    const sound = list.filter(
      (trial) =>
        Number.isFinite(latency(trial)) &&
        trial.memory.every(({ fits }) => fits) &&
        (trial.point?.droppedShare ?? 0) <= (slos[0]?.maxDropped ?? 1),
    );
    for (const trial of sound.sort(
      (a, b) => latency(a) - latency(b) || complexityOf(a.choice) - complexityOf(b.choice),
    )) {
      const last = front.at(-1);
      if (last && gain(trial) <= (1 + STEP) * gain(last)) continue;
      if (last && latency(trial) <= (1 + SAME_LATENCY) * latency(last)) front.pop();
      front.push(trial);
    }
    const every = Math.ceil(front.length / MOST_POINTS);
    return front.filter((_, index) => (front.length - 1 - index) % every === 0);
  };
  const lighter = [0.125, 0.25, 0.5, 0.75].map((share) => ({ ...best, level: Math.floor(share * best.level) }));
  await trials.run([...frontOf(trials.all("short")), ...lighter], "long");
  const others = frontOf(trials.all("long"));
  const expected = async (list: Trial[]) =>
    (await Promise.all(list.map((trial) => candidateOf(trials, trial, trial.point?.requestCount)))).flatMap(
      (one) => one ?? [],
    );
  if (best.sloRatio > 1) return expected(others);
  // The answer had a longer run than the rest, so where they seem to tie with it or beat it, it stands.
  const isBelow = (trial: Trial) =>
    latency(trial) < (1 - STEP) * latency(best) && gain(trial) < gain(best) / (1 + STEP);
  const isAbove = (trial: Trial) => latency(trial) > latency(best) && gain(trial) > (1 + STEP) * gain(best);
  const [below, above] = await Promise.all([expected(others.filter(isBelow)), expected(others.filter(isAbove))]);
  return [...below, answer, ...above];
}
