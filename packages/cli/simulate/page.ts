import { shellWord } from "@tritonsim/core";
import type { Prediction } from "@tritonsim/simulator";
import { pointsTable } from "../figures.ts";
import type { followDemand } from "../fleet/mod.ts";
import { inFlags } from "../option_names.ts";
import type { Report } from "../report/mod.ts";
import type { Inputs, ScenarioFlags } from "../scenario/mod.ts";

/** The running command, less the flags that choose its outputs. */
function ownCommand(): string {
  const words = process.argv.slice(2);
  const isOutput = (word = "") => word === "--html" || word === "--timeline";
  const kept = words.filter(
    (word, at) => word !== "--json" && !isOutput(word.split("=")[0]) && !isOutput(words[at - 1]),
  );
  return ["tritonsim", ...kept].map(shellWord).join(" ");
}

/** A prediction as a page. Under a demand the day comes first, and the sliders change its peak. */
export function simulationReport(
  inputs: Inputs,
  flags: ScenarioFlags,
  { points }: Prediction,
  followed: ReturnType<typeof followDemand>["report"] | undefined,
): Report {
  const setup = { ...inputs, label: inputs.name, flags };
  if (!followed) {
    const levels = { heading: "The levels that were asked for, without your changes", ...pointsTable(points) };
    return { command: "simulate", setups: [setup], background: points.length > 1 ? [levels] : [] };
  }
  const { headline, facts, day } = followed;
  const items = [
    ...facts.map((fact) => ({ text: `${inFlags(fact)}.` })),
    {
      text: `In a terminal${flags.scenario === "-" ? ", with the same scenario on standard input" : ""}:`,
      command: ownCommand(),
    },
  ];
  return {
    command: "simulate",
    headline,
    answer: [{ heading: "The day", items }],
    day,
    setups: [{ ...setup, about: "If the peak lasted, on the replicas that are there at that time." }],
  };
}
