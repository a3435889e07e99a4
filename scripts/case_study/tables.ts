/** The case study's tables, in Markdown. */
import { formatNumber, formatPercent, type Scenario } from "@tritonsim/core";
import type { Rival } from "./fit.ts";
import { type Numbers, POST, predict, REID_CALL, settingsOf } from "./model.ts";
import { COLUMNS, FIGURES, type Figure, LAYOUT_LABELS, SIX_CLIENTS } from "./published.ts";

/** An explanation, fitted to the fitted figures alone, and again with the predicted ones as well. */
export interface Fitted extends Rival {
  numbers: Numbers;
  hindsight: Numbers;
}

function markdown(header: string[], rows: string[][]): string {
  const rule = header.map((_, index) => (index === 0 ? "---" : "--:"));
  return [header, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function fpsOf(rival: Fitted, { layout, column }: Figure, numbers = rival.numbers): number {
  return predict(numbers, layout, column, settingsOf(column, rival.untunedPostInstances)).throughput;
}

/** The mean of the misses' sizes, as a share of the published figures. */
function meanMiss(rival: Fitted, use: Figure["use"]): number {
  const figures = FIGURES.filter((figure) => figure.use === use);
  const misses = figures.map((figure) => Math.abs(fpsOf(rival, figure) / figure.fps - 1));
  return misses.reduce((sum, miss) => sum + miss, 0) / misses.length;
}

/** Every published figure beside what the explanations give for it. A miss of more than 10% is bold. */
export function figuresTable(rivals: Fitted[]): string {
  const cell = (rival: Fitted, figure: Figure) => {
    const fps = fpsOf(rival, figure);
    const percent = Math.round(100 * (fps / figure.fps - 1));
    const text = `${formatNumber(fps)} (${percent > 0 ? "+" : ""}${percent}%)`;
    return Math.abs(percent) > 10 ? `**${text}**` : text;
  };
  const rows = FIGURES.toSorted((a, b) => COLUMNS.indexOf(a.column) - COLUMNS.indexOf(b.column)).map((figure) => [
    `${figure.column.label}: ${LAYOUT_LABELS[figure.layout]}`,
    figure.use,
    figure.fps.toFixed(1),
    ...rivals.map((rival) => cell(rival, figure)),
  ]);
  return markdown(["FPS", "Use", "Published", ...rivals.map(({ name }) => `Limit: ${name}`)], rows);
}

/** How well each explanation fits, predicts, and could do if it saw every figure. */
export function rivalsTable(rivals: Fitted[]): string {
  const six = FIGURES.filter(({ column }) => column === SIX_CLIENTS);
  const sixOf = (rival: Fitted, numbers: Numbers) =>
    six.map((figure) => fpsOf(rival, figure, numbers).toFixed(0)).join(" / ");
  const rows = rivals.map((rival) => [
    rival.label,
    formatPercent(meanMiss(rival, "fitted")),
    formatPercent(meanMiss(rival, "predicted")),
    sixOf(rival, rival.numbers),
    sixOf(rival, rival.hindsight),
  ]);
  const published = six.map(({ fps }) => fps.toFixed(0)).join(" / ");
  const header = [
    "What limits the ensemble",
    "Mean miss, fitted",
    "Mean miss, predicted",
    "6 clients, predicted",
    "6 clients, refitted",
  ];
  return markdown(header, [...rows, ["*Published*", "", "", published, published]]);
}

/** What each explanation expects of changes to the Python ensemble under six clients. */
export function changesTable(rivals: Fitted[]): string {
  const row = (label: string, settings: string[], more: (numbers: Numbers) => Scenario = () => ({})) => [
    label,
    ...rivals.map(({ numbers }) =>
      predict(
        numbers,
        "python",
        SIX_CLIENTS,
        [...settingsOf(SIX_CLIENTS), ...settings],
        more(numbers),
      ).throughput.toFixed(0),
    ),
  ];
  return markdown(
    ["FPS of the Python ensemble, 6 clients", ...rivals.map(({ name }) => `Limit: ${name}`)],
    [
      row("As tuned", []),
      row("4 postprocessing instances", [`${POST}.instance_group.count=4`]),
      row("Twice the cores for the server", [], ({ serverCores }) => ({ host: { cores: 2 * serverCores } })),
      row("ReID calls overlapped with `async_exec`", [], () => ({
        calls: { [POST]: [{ ...REID_CALL, overlapped: true }] },
      })),
      row("Shared memory", [], () => ({ sharedMemory: true })),
      row("2 detector instances", ["rt-detr.instance_group.count=2"]),
    ],
  );
}

/** The numbers that the fits arrived at, where they bear on the answer. */
export function numbersTable(rivals: Fitted[]): string {
  const row = (label: string, value: (numbers: Numbers) => number) => [
    label,
    ...rivals.map(({ numbers }) => (Number.isFinite(value(numbers)) ? formatNumber(value(numbers)) : "no limit")),
  ];
  return markdown(
    ["Fitted", ...rivals.map(({ name }) => `Limit: ${name}`)],
    [
      row("Detector on the GPU, ms a frame", ({ detectorMs }) => detectorMs),
      row("Single mode's client, ms a frame", ({ clientPreMs, clientPostMs }) => clientPreMs + clientPostMs),
      row("Postprocessing on the server, ms a frame", ({ serverPostMs }) => serverPostMs),
      row("Cores that the server gets", ({ serverCores }) => serverCores),
      row("Unexplained delay with server-side preprocessing, ms", ({ unexplainedMs }) => unexplainedMs),
    ],
  );
}
