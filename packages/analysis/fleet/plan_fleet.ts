import {
  assertDemand,
  assertScenario,
  type DemandCurve,
  InputError,
  type Repository,
  type Scenario,
} from "@tritonsim/core";
import { atPeak, type ProfileLike } from "@tritonsim/simulator";
import { localEvaluator, type Plan, type PlanOptions, planWith, type Study } from "../plan/mod.ts";
import { type Entrant, type Offer, type PlannedFleet, type PlanServer, planOffer } from "./offer.ts";

const MOST_OFFERS = 32;

/** The options of one server's search, but for its goal, and the machine types. */
export interface FleetPlanOptions extends PlanOptions {
  /** Default: the profile's host, with no price. */
  offers?: Offer[] | undefined;
}

/** The plan for one replica of the answer's machine type, and the fleets. */
export interface FleetPlan extends Plan {
  /** Those that keep the SLO, the cheapest first. */
  fleets: PlannedFleet[];
  /** The others, the nearest miss first. */
  missed: PlannedFleet[];
  /** The offers on which not even one replica keeps the SLO, and why. */
  unfit: { offer: string; misses: string[] }[];
  /** The offer that the other fields are about. */
  offer: string;
}

/** Refuses what belongs to another question. */
function check({ slo, replicas, schedule, autoscaler }: Scenario, options: FleetPlanOptions): void {
  const { offers = [], goal, spareGpus, gpuPrice, corePrice } = options;
  const refuse = (cause: string, fix: string) => new InputError(`Cannot plan a fleet ${cause}`, fix);
  const { minThroughput, maxDropped, ...latencies } = slo ?? {};
  if (Object.values(latencies).every((ms) => ms === undefined))
    throw refuse("without a limit on latency", "Give one, as in `slo` p99=150");
  if (minThroughput !== undefined) throw refuse("with a limit on throughput", "Leave it out: the demand says that");
  if ((replicas ?? schedule ?? autoscaler) !== undefined)
    throw refuse(
      "whose replicas, schedule or autoscaler are given",
      "Leave them out, or try them with tritonsim simulate",
    );
  if (goal !== undefined && goal !== "cost") throw refuse(`for ${goal}`, "Leave out `goal`: it is the monthly cost");
  if (spareGpus !== undefined) throw refuse("with `spareGpus`", "Give `failedReplicas`");
  if ((gpuPrice ?? corePrice) !== undefined)
    throw refuse("with `gpuPrice` or `corePrice`", "Give `offers` their prices");
  if (offers.length > MOST_OFFERS) throw refuse(`among more than ${MOST_OFFERS} offers`, "Give fewer");
  if (new Set(offers.map(({ name }) => name)).size < offers.length)
    throw refuse("with two offers of one name", "Rename one");
  if (offers.length > 1 && !offers.every(({ price = -1 }) => price >= 0))
    throw refuse("among offers that lack a price", "Give each its price");
}

/** The best first. It is confirmed fully, and so is its offer's autoscaler, whose manifest may be applied. */
function ranked(entrants: Entrant[]): PlannedFleet[] {
  // The sort is stable, so of fleets that cost the same the simplest policy comes first.
  const sorted = entrants.toSorted(
    ({ fleet: a }, { fleet: b }) =>
      a.minutesOutsideSlo - b.minutesOutsideSlo ||
      (a.monthlyCost ?? 0) - (b.monthlyCost ?? 0) ||
      a.replicaHoursPerDay - b.replicaHoursPerDay,
  );
  const best = sorted[0]?.fleet;
  const isApplied = (fleet: PlannedFleet) =>
    fleet === best || (fleet.offer === best?.offer && fleet.manifest && fleet.minutesOutsideSlo === 0);
  const due = sorted.find(({ fleet, confirmFully }) => confirmFully && isApplied(fleet));
  if (!due) return sorted.map(({ fleet }) => fleet);
  return ranked(entrants.map((one) => (one === due && one.confirmFully ? one.confirmFully() : one)));
}

/** {@link planFleet}, with another way to search one server's configs. */
export async function planFleetWith(
  planServer: PlanServer,
  { repository, profile, scenario }: Study,
  demand: DemandCurve,
  options: FleetPlanOptions,
): Promise<FleetPlan> {
  assertScenario(scenario);
  assertDemand(demand);
  check(scenario, options);
  const study = { repository, profile, scenario: atPeak(scenario, demand) };
  const [first = { name: profile.host?.gpu ?? "host" }, ...others] = options.offers ?? [];
  const planned = (offer: Offer) => planOffer(planServer, study, demand, offer, options);
  const leading = await planned(first);
  const offers = [leading];
  for (const offer of others) offers.push(await planned(offer));
  const all = ranked(offers.flatMap(({ fleets }) => fleets));
  const fleets = all.filter(({ minutesOutsideSlo }) => minutesOutsideSlo === 0);
  const { offer, plan } = offers.find((one) => one.offer.name === all[0]?.offer) ?? leading;
  const unfit = offers.filter((one) => one.fleets.length === 0);
  return {
    ...plan,
    met: fleets.length > 0,
    offer: offer.name,
    fleets,
    missed: all.slice(fleets.length),
    unfit: unfit.map((one) => ({ offer: one.offer.name, misses: one.plan.finalists[0].misses })),
    warnings: [...new Set([...offers.flatMap((one) => one.plan.warnings), ...(all[0]?.days.atMargins.warnings ?? [])])],
  };
}

/**
 * Finds the best configs for each offer, then the cheapest fixed fleet, schedule and autoscaler of it that keep the
 * scenario's SLO all through a demand, with the margins of a plan.
 *
 * @example
 * ```ts
 * import { parseRepository, planFleet } from "tritonsim";
 * import assert from "node:assert";
 *
 * const repository = parseRepository({ net: 'backend: "python" instance_group { kind: KIND_CPU }' });
 * const demand = [{ seconds: 0, requestRate: 5 }, { seconds: 43_200, requestRate: 50 }];
 * const options = { offers: [{ name: "small", price: 0.1 }], vary: [], effort: 0.1 };
 * const { fleets } = await planFleet(repository, {}, { costs: { net: 100 }, slo: { p99Ms: 600 } }, demand, options);
 * assert.equal(fleets.at(-1)?.policy, "fixed");
 * ```
 */
export function planFleet(
  repository: Repository,
  profile: ProfileLike,
  scenario: Scenario,
  demand: DemandCurve,
  options: FleetPlanOptions = {},
): Promise<FleetPlan> {
  const planServer: PlanServer = (study, settled) => planWith(localEvaluator, study, settled);
  return planFleetWith(planServer, { repository, profile, scenario }, demand, options);
}
