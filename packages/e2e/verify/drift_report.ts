/** A profile's drift as a table's cells, as JUnit and as Markdown. */
import type { Drift, ModelDrift } from "@tritonsim/analysis/drift";
import { formatDuration, formatNumber, formatPercent, formatTime } from "@tritonsim/core";
import { markdown, xml } from "./report.ts";

function figureName({ figure, callee }: ModelDrift): string {
  return figure === "computeMs" ? "compute ms" : `items to ${callee}`;
}

function reasonOf({ model, figure, callee, change, verdict, requests }: ModelDrift): string {
  const by = formatPercent(Math.abs(change));
  if (verdict === "noisy") return `${model} is too near the tolerance to tell from ${requests} requests`;
  if (figure === "computeMs")
    return `${model} takes ${by} ${change > 0 ? "longer" : "less time"} than its profile says`;
  return `${model} sends ${callee} ${by} ${change > 0 ? "more" : "fewer"} items than its profile says`;
}

/** What a report is made of. */
export function summarizeDrift({ verdict, models, leftOut, fromSeconds, toSeconds }: Drift) {
  const rows = models.map((one) => [
    one.model,
    figureName(one),
    formatNumber(one.profiled),
    formatNumber(one.monitored),
    `${one.change < 0 ? "" : "+"}${formatPercent(one.change, 1)}`,
    one.verdict,
  ]);
  const moved = models.filter((one) => one.verdict === "moved");
  const notes = [
    `The monitoring covers ${formatDuration(toSeconds - fromSeconds)} from ${formatTime(fromSeconds)}`,
    ...leftOut.map(({ model, reason }) => `The requests to "${model}" were not checked: ${reason}`),
  ];
  const headline = {
    ok: "The profile still fits",
    noisy: `Inconclusive: ${leftOut.length > 0 ? "not all of the traffic could be checked" : "there was too little traffic"}`,
    refuted: `The profile no longer fits: ${moved.map(reasonOf).join("; ")}`,
  }[verdict];
  return { header: ["model", "figure", "profile", "monitored", "change", "verdict"], rows, notes, headline };
}

/** A JUnit report with a test for each figure. One that could not be judged is skipped. */
export function formatDriftJunit({ models, leftOut }: Drift): string {
  const cases = [
    ...models.map((one) => ({ model: one.model, name: figureName(one), verdict: one.verdict, reason: reasonOf(one) })),
    ...leftOut.map(({ model, reason }) => ({ model, name: "checked", verdict: "noisy", reason })),
  ];
  const count = (verdict: string) => cases.filter((one) => one.verdict === verdict).length;
  const lines = cases.map(({ model, name, verdict, reason }) => {
    const outcome =
      verdict === "ok" ? "" : `<${verdict === "moved" ? "failure" : "skipped"} message="${xml(reason)}"/>`;
    return `    <testcase classname="${xml(model)}" name="${xml(name)}">${outcome}</testcase>\n`;
  });
  const counts = `tests="${cases.length}" failures="${count("moved")}" errors="0" skipped="${count("noisy")}"`;
  const suite = `  <testsuite name="drift" ${counts}>\n${lines.join("")}  </testsuite>\n`;
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="tritonsim verify">\n${suite}</testsuites>\n`;
}

/** Markdown for a GitHub step summary. */
export function formatDriftSummary(drift: Drift): string {
  const { header, rows, notes, headline } = summarizeDrift(drift);
  const table = rows.length > 0 ? [header, header.map(() => "---"), ...rows] : [];
  const lines = table.map((row) => `| ${row.map(markdown).join(" | ")} |\n`);
  return `### ${markdown(headline)}\n\n${lines.join("")}\n${notes.map((note) => `- ${markdown(note)}\n`).join("")}`;
}
