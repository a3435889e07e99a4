/** Verifications as a table's cells, as JUnit and as Markdown. */
import { formatNumber, formatPercent, formatPlace } from "@tritonsim/core";
import { describeChange } from "./config_changes.ts";
import { type ComparedFigure, overallVerdict, type Verdict } from "./judge.ts";
import type { Verification, VerifiedPoint } from "./verify.ts";

const HEADER = [
  "scenario",
  "load",
  "predicted/s",
  "measured/s",
  "error",
  "predicted ms",
  "measured ms",
  "error",
  "verdict",
];

const HEADLINES: Record<Verdict, string> = {
  ok: "The predictions hold",
  noisy: "Inconclusive: the measurement was too noisy",
  config: "Refuted: the server does not run the repository's configs",
  mispredicted: "Refuted: the prediction misses for a set-up that calibration never saw",
  regression: "Refuted: the server is slower than its profile",
  stale: "Refuted: the server is faster than its profile",
};

function cells(figure: ComparedFigure | undefined): string[] {
  if (!figure) return ["-", "-", "-"];
  const { predicted, measured, spread, error } = figure;
  const signed = `${error < 0 ? "" : "+"}${formatPercent(error, 1)}`;
  return [formatNumber(predicted), `${formatNumber(measured)} ±${formatPercent(spread)}`, signed];
}

/** What a report is made of. `failure` is why the run ended early, if it did. */
export function summarize(verifications: readonly Verification[], failure?: string) {
  const rows = verifications.flatMap(({ name, points }) =>
    points.map(({ load, throughput, latencyMs, verdict }) => [
      name,
      load,
      ...cells(throughput),
      ...cells(latencyMs),
      verdict,
    ]),
  );
  const notes = verifications.flatMap(({ name, points, changes }) => [
    ...points.flatMap(({ load, reason }) => (reason ? `${name}, ${load}: ${reason}` : [])),
    ...changes.map((change) => `${formatPlace(change.place)}: on the server, ${describeChange(change)}`),
  ]);
  const headline = failure ? `Not finished: ${failure}` : HEADLINES[overallVerdict(verifications)];
  return { header: HEADER, rows, notes: [...new Set(notes)], headline };
}

/** Writes each character that has a meaning as a numeric reference, and drops those that XML cannot hold. */
function escaped(text: string, special: RegExp): string {
  return text
    .replace(/[^\P{Cc}\n]|[\p{Cs}\ufffe\uffff]/gu, " ")
    .replace(special, (character) => `&#${character.charCodeAt(0)};`);
}

export const xml = (text: string) => escaped(text, /["&<>\n]/g);
export const markdown = (text: string) => escaped(text, /[&<>[\]\\`*|~$@\n]|:(?=\/\/)|(?<![a-z\d])_|_(?![a-z\d])/gi);

function testCase(suite: string, { load, verdict, reason = "", throughput, latencyMs }: VerifiedPoint): string {
  const outcome = verdict === "noisy" ? "skipped" : `failure type="${verdict}"`;
  const figures = (name: string, figure: ComparedFigure | undefined) => {
    const [predicted, measured, error] = cells(figure);
    return `${name}: predicted ${predicted}, measured ${measured}, error ${error}`;
  };
  return [
    `    <testcase classname="${xml(suite)}" name="${xml(load)}">`,
    ...(verdict === "ok" ? [] : [`      <${outcome} message="${xml(reason)}"/>`]),
    `      <system-out>${figures("Items per second", throughput)}. ${figures("Latency in ms", latencyMs)}</system-out>`,
    "    </testcase>",
  ].join("\n");
}

/** A JUnit report with a test for each load level. A noisy one is skipped, and a run that ended early is an error. */
export function formatJunit(verifications: readonly Verification[], failure?: string): string {
  const suites = verifications.flatMap(({ name, points }) => {
    const skipped = points.filter(({ verdict }) => verdict === "noisy").length;
    const failures = points.filter(({ verdict }) => verdict !== "ok").length - skipped;
    const counts = `tests="${points.length}" failures="${failures}" errors="0" skipped="${skipped}"`;
    return [
      `  <testsuite name="${xml(name)}" ${counts}>`,
      ...points.map((point) => testCase(name, point)),
      "  </testsuite>",
    ];
  });
  if (failure) {
    suites.push(
      '  <testsuite name="verify" tests="1" failures="0" errors="1" skipped="0">',
      `    <testcase classname="verify" name="finishes"><error message="${xml(failure)}"/></testcase>`,
      "  </testsuite>",
    );
  }
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<testsuites name="tritonsim verify">',
    ...suites,
    "</testsuites>",
    "",
  ].join("\n");
}

/** Markdown for a GitHub step summary. */
export function formatSummary(verifications: readonly Verification[], failure?: string): string {
  const { header, rows, notes, headline } = summarize(verifications, failure);
  const line = (row: string[]) => `| ${row.map(markdown).join(" | ")} |`;
  const alignment = header.map((_, index) => (index < 2 || index === header.length - 1 ? "---" : "--:"));
  const table = rows.length > 0 ? [line(header), line(alignment), ...rows.map(line), ""] : [];
  return [`### ${markdown(headline)}`, "", ...table, ...notes.map((note) => `- ${markdown(note)}`), ""].join("\n");
}
