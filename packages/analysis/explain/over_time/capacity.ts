/** How much of each limit a load takes, by a profile. */
import { type ModelMeasurement, type Scenario, sumOf } from "@tritonsim/core";
import { describeLimit, type Limit, type ProfileLike, type Range, simulate } from "@tritonsim/simulator";
import { requestsOf, rowsOf, type Served } from "../../windows/mod.ts";
import { saturatingConcurrency } from "../predicted.ts";

/** A limit, and the share of it that one request a second to each entry takes. */
export interface Resource {
  limit: Omit<Limit, "ceiling">;
  /** In the order of the entries. */
  shares: number[];
}

/** The limits of a deployment with its best batches, and how far each entry's capacity may be off, as factors. */
export function resourcesOf(
  { repository, entries }: Served,
  totals: ReadonlyMap<string, ModelMeasurement>,
  profile: ProfileLike,
  server: Scenario,
): { resources: Resource[]; ranges: Range[] } {
  const resources = new Map<string, Resource>();
  const ranges = entries.map(({ model }, index): Range => {
    const rows = rowsOf(totals.get(model) ?? {});
    const scenario = { ...server, ...requestsOf(model, rows) };
    const concurrency = 2 * saturatingConcurrency(repository, profile, scenario);
    const [point] = simulate(repository, profile, { ...scenario, concurrency }, { effort: 0.25 }).points;
    for (const { ceiling, ...limit } of point?.limits ?? []) {
      const resource = resources.get(describeLimit(limit)) ?? { limit, shares: entries.map(() => 0) };
      resources.set(describeLimit(limit), resource);
      resource.shares[index] = Math.max(resource.shares[index] ?? 0, rows / ceiling);
    }
    const { throughput = 1, throughputRange: [low, high] = [1, 1] } = point ?? {};
    return [low / throughput, high / throughput];
  });
  return { resources: [...resources.values()], ranges };
}

/** The halvings in the search for the load that overloads, and the least share of the bound that is tried. */
const SEARCH = { steps: 6, least: 1 / 8 };

/**
 * The share of its bound that a mix of entries can reach. The bound gives every model full batches, but models that take
 * turns on a GPU fill theirs at different loads, and the first that does falls behind.
 */
export function reachableShare(
  { repository, entries }: Served,
  totals: ReadonlyMap<string, ModelMeasurement>,
  profile: ProfileLike,
  server: Scenario,
  ratesAtBound: readonly number[],
): number {
  const keepsUp = (share: number) => {
    const clients = entries.flatMap(({ model }, index) => {
      const requestRate = share * (ratesAtBound[index] ?? 0);
      return requestRate > 0 ? { ...requestsOf(model, rowsOf(totals.get(model) ?? {})), requestRate } : [];
    });
    const scenario = { ...server, clients, distribution: "poisson" } as const;
    const [point] = simulate(repository, profile, scenario, { effort: 0.3, ranges: false }).points;
    return !point?.overloaded && (point?.droppedShare ?? 0) < 0.01;
  };
  if (entries.length < 2) return 1;
  let [low, high] = [SEARCH.least, 1];
  for (let step = 0; step < SEARCH.steps; step++) {
    const middle = Math.sqrt(low * high);
    [low, high] = keepsUp(middle) ? [middle, high] : [low, middle];
  }
  return Math.sqrt(low * high);
}

/** The share of a resource that some rates take, one for each entry. */
export function shareOf({ shares }: Resource, rates: readonly number[]): number {
  return rates.reduce((sum, rate, index) => sum + rate * (shares[index] ?? 0), 0);
}

/** How far that share's limit may be off: each entry's range counts by its part of the share. */
export function rangeOf(resource: Resource, rates: readonly number[], ranges: readonly Range[]): Range {
  const end = (side: 0 | 1) =>
    sumOf(
      [...rates.entries()],
      ([index, rate]) => rate * (resource.shares[index] ?? 0) * (ranges[index]?.[side] ?? 1),
    ) / shareOf(resource, rates);
  return [end(0), end(1)];
}
