/** A fleet's plan in words: the answer, the fleets that it was chosen from, and its terms. */
import type { FleetPlan, PlannedFleet } from "@tritonsim/analysis/fleet";
import { counted, DEFAULT_STARTUP_SECONDS, formatNumber, formatPercent, type Scenario } from "@tritonsim/core";
import { describeTraffic } from "@tritonsim/simulator";
import { inFlags } from "../option_names.ts";
import type { Findings, Table } from "../report/mod.ts";
import { autoscalerText, methodText, scheduleText, worstText } from "./words.ts";

const POLICY_WORDS = { fixed: "A fixed fleet", schedule: "A schedule", autoscaler: "An autoscaler" };

function section(heading: string, texts: string[]): Findings {
  return { heading, items: texts.map((text) => ({ text })) };
}

function money(amount: number): string {
  return amount < 100 ? amount.toFixed(2) : Math.round(amount).toLocaleString("en");
}

function headlineOf({ met, offer, figure }: FleetPlan, best: PlannedFleet | undefined): string {
  if (!best) return "Nothing meets this, even on one replica under the lightest load.";
  // An autoscaler needs room for its maximum, though the expected day may stay below that.
  const most = best.autoscaler?.maxReplicas ?? best.peakReplicas;
  const fleet = `${POLICY_WORDS[best.policy]} of ${best.policy === "fixed" ? "" : "up to "}${most} ${offer}`;
  if (!met) {
    const outside = `${counted(best.minutesOutsideSlo, "minute")}: ${worstText(best.days.atMargins, figure)}`;
    return `Nothing meets this. ${fleet} comes nearest, and misses for ${outside}.`;
  }
  const hours = `${formatNumber(best.replicaHoursPerDay)} replica-hours a day`;
  return `${fleet} is the cheapest: ${best.monthlyCost === undefined ? hours : `${money(best.monthlyCost)} a month, for ${hours}`}.`;
}

function fleetsTable({ fleets, missed }: FleetPlan): Table {
  const rows = [...fleets, ...missed].map((fleet) => [
    fleet.offer,
    fleet.policy,
    String(fleet.peakReplicas),
    formatNumber(fleet.replicaHoursPerDay),
    fleet.monthlyCost === undefined ? "-" : money(fleet.monthlyCost),
    String(fleet.minutesOutsideSlo),
  ]);
  const header = ["Offer", "Policy", "Peak replicas", "Replica-hours a day", "Cost a month", "Minutes outside the SLO"];
  return { heading: "Fleets", header, rows };
}

function scalingLines({ replicas, schedule, autoscaler, manifest }: PlannedFleet): string[] {
  if (schedule) return [`Replicas that are ready: ${scheduleText(schedule)}`];
  if (!autoscaler) return [`${counted(replicas ?? 1, "replica")} at all hours`];
  return [`${autoscalerText(autoscaler)}; --manifest saves it`, `Its metric: ${manifest?.query}`];
}

function marginLines(
  { figure, terms, finalists: [server] }: FleetPlan,
  { days }: PlannedFleet,
  scenario: Scenario,
): string[] {
  const { failedReplicas = 0, startupSeconds = DEFAULT_STARTUP_SECONDS } = scenario;
  const { slowdown } = server.atMargins;
  const margins = [
    ...(terms.headroom > 0 ? [`${formatPercent(terms.headroom)} more demand`] : []),
    ...(slowdown > 1 ? [`all work ${formatPercent(slowdown - 1)} slower (the slow end of the profile's range)`] : []),
    ...(failedReplicas > 0 ? [`${counted(failedReplicas, "replica")} failing at the peak`] : []),
  ];
  const failure = failedReplicas > 0 ? "" : ", and none fails (--failed-replicas)";
  return [
    `With ${margins.join(" and ") || "no margin"}, ${worstText(days.atMargins, figure)}`,
    `That is for ${describeTraffic(scenario)} behind a ${days.atMargins.balancer} balancer. A replica starts in ${startupSeconds} s${failure}`,
    methodText(days.atMargins),
  ];
}

/** The headline, and the parts that follow it. */
export function fleetContent(plan: FleetPlan, scenario: Scenario) {
  const [best] = [...plan.fleets, ...plan.missed];
  const { changes } = plan.finalists[0];
  const configs = changes.length > 0 ? changes : ["The configs as they are: no change that was tried does better"];
  const unfit = plan.unfit.map(({ offer, misses }) => `${offer}: ${misses.join(" and ")}`);
  const answer = [
    ...(best
      ? [fleetsTable(plan), section(plan.met ? "Deploy" : "The nearest miss", [...scalingLines(best), ...configs])]
      : []),
    section("Margin", best ? marginLines(plan, best, scenario) : []),
    section("Offers on which one replica misses the SLO", unfit),
    section("Caveat", plan.caveats.slice(0, 1).map(inFlags)),
  ];
  return { headline: headlineOf(plan, best), answer };
}
