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
  const setup = ([label, { settings, load }]: [string, Candidate]): Setup => ({
    ...inputs,
    label,
    about: "One server at the load that it is planned for, without the plan's margins.",
    flags,
    scenario: { ...inputs.scenario, ...load },
    settings: [...inputs.settings, ...settings],
  });
  return {
    command: "plan",
    headline,
    setups: labelledCandidates(plan).map(setup),
    answer,
    background,
    front: frontChart(plan),
  };
}
