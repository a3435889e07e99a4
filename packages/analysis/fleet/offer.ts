/** One machine type: its best configs, and its fleets with their bills. */
import { applySettings, type DemandCurve, grownDemand, type Host, type Scenario } from "@tritonsim/core";
import { atPeak, type Day, DaySimulator, type ProfileLike } from "@tritonsim/simulator";
import { type Candidate, type Plan, type PlanOptions, type Study, slowEndOf } from "../plan/mod.ts";
import { type Manifest, manifestOf } from "./manifest.ts";
import { type Policy, type Sized, sizePolicies } from "./policies.ts";

const MONTH_HOURS = 730;

/** Of the runs that make a replica's responses. The expected day only makes the bill. */
const EFFORT = { atMargins: 0.3, expected: 0.1 };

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

/** A fleet that may yet be confirmed at greater length, and come out larger. */
export interface Entrant {
  fleet: PlannedFleet;
  confirmFully: (() => Entrant) | undefined;
}

/** Searches the configs of one server. */
export type PlanServer = (study: Study, options: PlanOptions) => Promise<Plan>;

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
  const priced = ({ policy, scaling, day, confirmFully }: Sized): Entrant => {
    const expected = expectedDays.run(demand, scaling, { method: "responses" });
    const { peakReplicas, replicaHoursPerDay } = expected;
    const fleet = {
      ...{ offer: offer.name, policy, peakReplicas, replicaHoursPerDay },
      monthlyCost: offer.price && (offer.price * replicaHoursPerDay * MONTH_HOURS) / 24,
      minutesOutsideSlo: day.minutesOutsideSlo,
      settings,
      ...scaling,
      manifest: scaling.autoscaler && manifestOf(scaling.autoscaler, days.models),
      days: { expected, atMargins: day },
    };
    return { fleet, confirmFully: confirmFully && (() => priced(confirmFully())) };
  };
  // Replicas that help each other may each take more than one was promised alone.
  const most = days.isPooled ? Math.max(promised, (0.95 * days.ceiling) / busier) : promised;
  return sizePolicies({
    demand,
    busier: grownDemand(demand, busier),
    days,
    load: most,
    failedReplicas,
    seed,
    effort,
  }).map(priced);
}

/** One offer's plan, whose first finalist has the configs of its fleets. */
export async function planOffer(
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
  let first: Entrant[] | undefined;
  // Configs that are best at the peak can miss at night, when a batch takes longer to fill.
  for (const candidate of [...plan.finalists, plan.present]) {
    if (!plan.met || !candidate || candidate.misses.length > 0) continue;
    const fleets = fleetsOf(study, demand, offer, plan, candidate, options.effort ?? 1);
    first ??= fleets;
    if (fleets.every(({ fleet }) => fleet.minutesOutsideSlo > 0)) continue;
    const finalists: Plan["finalists"] = [candidate, ...plan.finalists.filter((other) => other !== candidate)];
    return { offer, plan: { ...plan, finalists }, fleets };
  }
  return { offer, plan, fleets: first ?? [] };
}
