/** A plan in words. */

import type { Plan } from "@tritonsim/analysis/plan";
import { counted, formatNumber } from "@tritonsim/core";
import { inFlags } from "../option_names.ts";
import type { Findings, Table } from "../report/mod.ts";
import { plain, table } from "../terminal/mod.ts";
import { conditionsText, finalistsTable, fleetTable, frontTable, loadText, sweepTable } from "./tables.ts";

/** The assumptions that are listed. */
const ASSUMPTIONS_SHOWN = 4;

/** The answer, in a sentence. */
function headlineOf({ goal, met, figure, finalists: [best], fleet }: Plan): string {
  const { point, misses } = best;
  if (!met) return `Nothing meets this. In the nearest miss, with ${loadText(point)}, ${misses.join(" and ")}.`;
  const latency = `${figure} ${formatNumber(point.latencyMs[figure])} ms`;
  const [sizing] = fleet?.sizings ?? [];
  if (fleet && sizing?.hardware) {
    const { gpus, cores, linkGbps } = sizing.hardware;
    const down = fleet.spareGpus > 0 ? ` with ${counted(fleet.spareGpus, "GPU")} down` : "";
    const hardware = `${counted(gpus, "GPU")}, ${counted(cores, "core")} and ${formatNumber(linkGbps)} Gbit/s`;
    return `${hardware} serve the load (${conditionsText(sizing)}) at ${latency}${down}.`;
  }
  if (goal === "latency") return `The lowest latency with ${loadText(point)} is ${latency}.`;
  if (goal === "cameras") return `One server takes ${loadText(point)}, at ${latency}.`;
  return `The most throughput is ${formatNumber(point.throughput)} items/s, with ${loadText(point)}, at ${latency}.`;
}

function changesSection({ finalists: [best], met }: Plan): Findings {
  const changes = best.changes.length > 0 ? best.changes : ["None: no change that was tried does better"];
  return {
    heading: met ? "Changes of plan 1" : "Changes of the nearest miss",
    items: changes.map((text) => ({ text })),
  };
}

function assumptionsSection({ fleet }: Plan): Findings {
  const planned = fleet?.sizings[0]?.hardware?.gpus;
  const moving = fleet?.assumptions.filter(({ gpus }) => gpus !== planned) ?? [];
  const items = moving.slice(0, ASSUMPTIONS_SHOWN).map(({ otherwise, gpus }) => ({
    text: `If ${otherwise}: ${gpus === undefined ? "no number of GPUs will do" : counted(gpus, "GPU")}`,
  }));
  if (planned !== undefined && items.length === 0)
    items.push({ text: "No model changes the count by taking 20% longer" });
  return { heading: "Assumptions, from the one that matters most", items };
}

function confirmSection(commands: string[]): Findings {
  const items = commands.map((command, index) => ({ text: `Plan ${index + 1}`, command }));
  return { heading: "To confirm each plan on a live server", items };
}

function caveatsSection({ caveats, fleet, searched }: Plan, card: string | undefined): Findings {
  const { configurations, simulated, pruned } = searched;
  const size =
    configurations < 1e6 ? counted(configurations, "configuration") : `${configurations.toPrecision(2)} configurations`;
  const scope = `The load is dealt evenly among servers. This holds for ${card ?? "the profile's card"} alone: measure any other`;
  const effort = `Searched ${size} with ${counted(simulated, "simulation")}${pruned > 0 ? `; bounds spared ${pruned} more` : ""}`;
  return {
    heading: "Notes",
    items: [...(fleet ? [scope] : []), ...caveats.map(inFlags), effort].map((text) => ({ text })),
  };
}

/** All that is said of a plan, for a terminal or a page. */
export function planContent(plan: Plan, commands: string[], card: string | undefined) {
  return {
    headline: headlineOf(plan),
    answer: [...fleetTable(plan), assumptionsSection(plan), finalistsTable(plan), changesSection(plan)],
    background: [...frontTable(plan), ...sweepTable(plan), confirmSection(commands), caveatsSection(plan, card)],
  };
}

function partText(part: Findings | Table): string[] {
  if ("rows" in part) return [`${part.heading}:\n${table(part.header, part.rows)}`];
  const lines = part.items.map(({ text, command }) => `  ${command ?? text}`);
  return lines.length > 0 ? [plain([`${part.heading}:`, ...lines].join("\n"))] : [];
}

/** The answer, its diff, then the rest. */
export function planText({ headline, answer, background }: ReturnType<typeof planContent>, diff: string): string {
  // The diff's last line may be a blank one of context, so only its line end goes.
  const shownDiff = diff === "" ? [] : [plain(diff.replaceAll("\r\n", "\n")).slice(0, -1)];
  return [plain(headline), ...answer.flatMap(partText), ...shownDiff, ...background.flatMap(partText)].join("\n\n");
}
