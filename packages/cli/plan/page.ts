import { type Candidate, instancesIn, type Plan } from "@tritonsim/simulator/plan";
import type { Front, Report, Setup } from "../report/report.ts";
import type { Inputs } from "../scenario/inputs.ts";
import type { ScenarioFlags } from "../scenario/options.ts";
import { isSame, loadText } from "./tables.ts";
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
  const { finalists, present, met } = plan;
  // Every set-up gets the answer's load, so that they can be held against each other.
  const scenario = { ...inputs.scenario, ...finalists[0].load };
  const setup = (label: string, { settings }: Candidate): Setup => ({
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
    setups: [
      ...finalists.map((candidate, index) => setup(met ? `Plan ${index + 1}` : "Nearest", candidate)),
      ...(present && finalists[0].settings.length > 0 ? [setup("As it is", present)] : []),
    ],
    findings: parts.flatMap((part) => ("items" in part && part.items.length > 0 ? part : [])),
    tables: parts.flatMap((part) => ("rows" in part ? part : [])),
    front: frontChart(plan),
  };
}
