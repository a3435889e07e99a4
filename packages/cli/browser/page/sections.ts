/** The parts of the page that no slider changes. */
import { formatNumber } from "@tritonsim/core";
import type { Findings, Front, PageData } from "../../report/mod.ts";
import { curveCards, dayCards, overTimeCard, xyChart } from "../charts/mod.ts";
import { card, html, legend, note, table } from "../dom.ts";

/** The product's name, and the switch between light and dark. The page opens in the system's theme. */
export function banner(command: string): HTMLElement {
  const button = html("button", { type: "button" });
  const choose = (dark: boolean) => {
    document.documentElement.style.colorScheme = dark ? "dark" : "light";
    button.textContent = dark ? "Light theme" : "Dark theme";
    button.onclick = () => choose(!dark);
  };
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.onchange = () => choose(system.matches);
  choose(system.matches);
  return html("header", {}, html("p", {}, html("strong", {}, "tritonsim"), ` ${command}`), button);
}

function findingsCard({ heading, items }: Findings): HTMLElement {
  const list = items.map(({ text, command }) =>
    html("li", {}, text, command !== undefined && html("pre", { class: "command", tabindex: 0 }, command)),
  );
  return card(heading, html("ul", { class: "findings" }, ...list));
}

function diffCard(diff: string): HTMLElement {
  const classOf = (line: string) => {
    if (/^(---|\+\+\+|@@) /.test(line)) return "place";
    return line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : undefined;
  };
  const lines = diff
    .trimEnd()
    .split("\n")
    .map((line) => html("span", { class: classOf(line) }, `${line}\n`));
  return card("Changes to the configs", html("pre", { class: "diff scroll", tabindex: 0 }, ...lines));
}

function frontCard({ xLabel, yLabel, points }: Front): HTMLElement {
  const sorted = points.filter(({ x, y }) => Number.isFinite(x) && Number.isFinite(y)).sort((a, b) => a.x - b.x);
  const chosen = sorted.filter((point) => point.chosen);
  const rows = sorted.map(({ x, y, label, chosen }) => [
    formatNumber(x),
    formatNumber(y),
    `${label}${chosen ? " (chosen)" : ""}`,
  ]);
  return card(
    "Pareto front",
    xyChart({ xLabel, yLabel, lines: [{ className: "series-0", points: sorted }], rings: chosen }),
    legend([
      ["Not beaten on both axes", "dot series-0"],
      ["Chosen", "ring series-0"],
    ]),
    html(
      "details",
      {},
      html("summary", {}, "Each candidate"),
      table("Each candidate", [xLabel, yLabel, "Candidate"], rows),
    ),
  );
}

/** What the command found: tables, findings, the diff, the front, and measurements that have no prediction. */
export function fixedSections({
  tables = [],
  findings = [],
  diff,
  front,
  measured = [],
  overTime,
  day,
}: PageData): HTMLElement[] {
  const curves = measured.map(({ label, points }, index) => ({ label, index, predicted: [], measured: points }));
  const kinds = ["concurrency", "requestRate"] as const;
  const pairs = [
    ...findings.filter(({ items }) => items.length > 0).map(findingsCard),
    ...(diff ? [diffCard(diff)] : []),
    ...(front && front.points.length > 0 ? [frontCard(front)] : []),
  ];
  return [
    ...(overTime ? [overTimeCard(overTime)] : []),
    ...tables
      .filter(({ rows }) => rows.length > 0)
      .map(({ heading, header, rows, note: small }) =>
        card(heading, table(heading, header, rows), small && note(small)),
      ),
    ...[day ? dayCards(day) : [], pairs, ...kinds.map((kind) => curveCards(kind, curves))].flatMap((cards) =>
      cards.length > 0 ? html("div", { class: "pairs" }, ...cards) : [],
    ),
  ];
}
