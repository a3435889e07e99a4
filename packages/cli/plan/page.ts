import { type Candidate, instancesIn, type Plan } from "@tritonsim/analysis/plan";
import type { Front, Report, Setup } from "../report/mod.ts";
import type { Inputs, ScenarioFlags } from "../scenario/mod.ts";
import { isSame, labelledCandidates, loadText } from "./tables.ts";
import type { planContent } from "./text.ts";

function frontChart({ front, figure, goal, finalists: [best] }: Plan): Front | undefined {
  const points = front.map((candidate) => ({
    x: goal === "latency" ? instancesIn(candidate) : candidate.point.throughput,
    y: candidate.point.latencyMs[figure],
    label: [loadText(candidate.point), ...candidate.changes].join("; "),
    chosen: isSame(candidate, best),
  }));
  const xLabel = goal === "latency" ? "Instances" : "Throughput, items/s";
  return points.length > 1 ? { xLabel, yLabel: `${figure} latency, ms`, points } : undefined;
}

/** A plan as a page, on which the finalists and the present configs can be changed further. */
export function planReport(
  plan: Plan,
  { headline, answer, background }: ReturnType<typeof planContent>,
  inputs: Inputs,
  flags: ScenarioFlags,
): Report {
  // Every set-up gets the answer's load, so that they can be held against each other.
  const scenario = { ...inputs.scenario, ...plan.finalists[0].load };
  const setup = ([label, { settings }]: [string, Candidate]): Setup => ({
    ...inputs,
    label,
    flags,
    scenario,
    settings: [...inputs.settings, ...settings],
  });
  const parts = [...answer, ...background];
  return {
    command: "plan",
    headline,
    setups: labelledCandidates(plan).map(setup),
    findings: parts.flatMap((part) => ("items" in part && part.items.length > 0 ? part : [])),
    tables: parts.flatMap((part) => ("rows" in part ? part : [])),
    front: frontChart(plan),
  };
}
