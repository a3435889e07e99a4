/** A plan in words. */

import type { Plan } from "@tritonsim/analysis/plan";
import { counted } from "@tritonsim/core";
import { inFlags } from "../option_names.ts";
import type { Findings, Table } from "../report/mod.ts";
import { plain, table } from "../terminal/mod.ts";
import { answerOf, headlineOf } from "./answer.ts";
import { finalistsTable, fleetTable, frontTable, sweepTable } from "./tables.ts";

/** The assumptions that are listed. */
const ASSUMPTIONS_SHOWN = 4;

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
    items: [...(fleet ? [scope] : []), ...caveats.slice(1).map(inFlags), effort].map((text) => ({ text })),
  };
}

/** All that is said of a plan, for a terminal or a page. */
export function planContent(plan: Plan, commands: string[], card: string | undefined) {
  return {
    headline: headlineOf(plan),
    answer: answerOf(plan),
    background: [
      ...fleetTable(plan),
      assumptionsSection(plan),
      finalistsTable(plan),
      ...frontTable(plan),
      ...sweepTable(plan),
      confirmSection(commands),
      caveatsSection(plan, card),
    ],
  };
}

function partText(part: Findings | Table): string[] {
  if ("rows" in part) return [`${part.heading}:\n${table(part.header, part.rows)}`];
  const lines = part.items.map(({ text, command }) => `  ${command ?? text}`);
  return lines.length > 0 ? [plain([`${part.heading}:`, ...lines].join("\n"))] : [];
}

/** The answer and its diff. The rest follows if `isVerbose`. */
export function planText(
  { headline, answer, background }: ReturnType<typeof planContent>,
  diff: string,
  isVerbose: boolean,
): string {
  // The diff's last line may be a blank one of context, so only its line end goes.
  const shownDiff = diff === "" ? [] : [plain(diff.replaceAll("\r\n", "\n")).slice(0, -1)];
  const rest = isVerbose
    ? background.flatMap(partText)
    : ["--verbose adds the runners-up, the trade-offs, the commands to confirm it, and more caveats."];
  return [plain(headline), ...answer.flatMap(partText), ...shownDiff, ...rest].join("\n\n");
}
