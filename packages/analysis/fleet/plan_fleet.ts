import {
  applySettings,
  assertDemand,
  assertScenario,
  type DemandCurve,
  grownDemand,
  type Host,
  InputError,
  type Repository,
  type Scenario,
} from "@tritonsim/core";
import { atPeak, type Day, DaySimulator, type ProfileLike } from "@tritonsim/simulator";
import {
  type Candidate,
  localEvaluator,
  type Plan,
  type PlanOptions,
  planWith,
  type Study,
  slowEndOf,
} from "../plan/mod.ts";
import { type Manifest, manifestOf } from "./manifest.ts";
import { type Policy, type Sized, sizePolicies } from "./policies.ts";

const MONTH_HOURS = 730;
const MOST_OFFERS = 32;

/** Of the runs that make a replica's responses, and of each day's worst hour. The expected day only makes the bill. */
const EFFORT = { atMargins: 0.5, expected: 0.2 };

/** A machine type. Its timings are its profile's, and its price is the user's. */
export interface Offer {
  name: string;
  /** Default: the plan's. */
  profile?: ProfileLike | undefined;
  /** Of one replica for an hour, in any currency. */
  price?: number | undefined;
  /** Laid over the profile's. */
  host?: Host | undefined;
}

/** The options of one server's search, but for its goal, and the machine types. */
export interface FleetPlanOptions extends PlanOptions {
  /** Default: the profile's host, with no price. */
  offers?: Offer[] | undefined;
}

/** One machine type under one policy. It has the field `replicas`, `schedule` or `autoscaler` that `simulateDay` takes. */
export interface PlannedFleet extends Pick<Scenario, "replicas" | "schedule" | "autoscaler"> {
  offer: string;
  policy: Policy;
  /** Under the demand and the costs that are expected. A month is 730 hours. */
  peakReplicas: number;
  replicaHoursPerDay: number;
  monthlyCost: number | undefined;
  /** With the headroom used up, at the slow end of the costs. */
  minutesOutsideSlo: number;
  /** Its changes to the configs, as `applySettings` takes them. */
  settings: string[];
  manifest: Manifest | undefined;
  days: { expected: Day; atMargins: Day };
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

/** Searches the configs of one server. */
type PlanServer = (study: Study, options: PlanOptions) => Promise<Plan>;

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

/** The fleets of one offer with one candidate's configs. */
function fleetsOf(study: Study, demand: DemandCurve, offer: Offer, plan: Plan, candidate: Candidate, effort: number) {
  const { settings, load, atMargins } = candidate;
  const { profile } = study;
  const repository = applySettings(study.repository, settings);
  const scenario = atPeak({ ...study.scenario, ...load }, demand);
  const slow = { ...scenario, ...slowEndOf({ repository, profile, scenario }, atMargins.slowdown) };
  const days = new DaySimulator(repository, profile, slow, EFFORT.atMargins * effort);
  const expectedDays =
    atMargins.slowdown === 1 ? days : new DaySimulator(repository, profile, scenario, EFFORT.expected * effort);
  const [promised = 0] = [load.cameras ?? load.requestRate].flat();
  const busier = 1 + plan.terms.headroom;
  const { failedReplicas = 0, seed = 1 } = scenario;
  const priced = ({ policy, scaling, day }: Sized): PlannedFleet => {
    const expected = expectedDays.run(demand, scaling, "responses");
    const { peakReplicas, replicaHoursPerDay } = expected;
    return {
      ...{ offer: offer.name, policy, peakReplicas, replicaHoursPerDay },
      monthlyCost: offer.price && (offer.price * replicaHoursPerDay * MONTH_HOURS) / 24,
      minutesOutsideSlo: day.minutesOutsideSlo,
      settings,
      ...scaling,
      manifest: scaling.autoscaler && manifestOf(scaling.autoscaler, days.models),
      days: { expected, atMargins: day },
    };
  };
  // Replicas that help each other may each take more than one was promised alone.
  const most = days.isPooled ? Math.max(promised, (0.95 * days.ceiling) / busier) : promised;
  return sizePolicies({ demand, busier: grownDemand(demand, busier), days, load: most, failedReplicas, seed }).map(
    priced,
  );
}

/** One offer's plan, whose first finalist has the configs of its fleets. */
async function planOffer(
  planServer: PlanServer,
  given: Study,
  demand: DemandCurve,
  offer: Offer,
  options: PlanOptions,
) {
  const host = { ...given.scenario.host, ...offer.host, clientOnHost: false };
  const slo = { ...given.scenario.slo, maxDropped: given.scenario.slo?.maxDropped ?? 0.01 };
  const study = { ...given, profile: offer.profile ?? given.profile, scenario: { ...given.scenario, host, slo } };
  const { requestRate, cameras, balancer, connections, failedReplicas, startupSeconds, ...alone } = study.scenario;
  // Input that no day can follow is refused before the search, and not after it.
  new DaySimulator(study.repository, study.profile, study.scenario);
  const plan = await planServer(
    { ...study, scenario: { ...alone, slo: given.scenario.slo } },
    { ...options, goal: undefined },
  );
  let first: PlannedFleet[] | undefined;
  // Configs that are best at the peak can miss at night, when a batch takes longer to fill.
  for (const candidate of [...plan.finalists, plan.present]) {
    if (!plan.met || !candidate || candidate.misses.length > 0) continue;
    const fleets = fleetsOf(study, demand, offer, plan, candidate, options.effort ?? 1);
    first ??= fleets;
    if (fleets.every(({ minutesOutsideSlo }) => minutesOutsideSlo > 0)) continue;
    const finalists: Plan["finalists"] = [candidate, ...plan.finalists.filter((other) => other !== candidate)];
    return { offer, plan: { ...plan, finalists }, fleets };
  }
  return { offer, plan, fleets: first ?? [] };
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
  // The sort is stable, so of fleets that cost the same the simplest policy comes first.
  const all = offers
    .flatMap(({ fleets }) => fleets)
    .sort(
      (a, b) =>
        a.minutesOutsideSlo - b.minutesOutsideSlo ||
        (a.monthlyCost ?? 0) - (b.monthlyCost ?? 0) ||
        a.replicaHoursPerDay - b.replicaHoursPerDay,
    );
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
