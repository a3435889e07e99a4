/**
 * Writes a report as one page that works offline. Commands import this module only when they are given `--html`.
 *
 * @module
 */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { writeAtomically } from "@tritonsim/core/files";
import { pageData } from "./page_data.ts";
import { pathShortener } from "./paths.ts";
import type { Report } from "./report.ts";
import { BASE_CSS } from "./style/base.ts";
import { CHARTS_CSS } from "./style/charts.ts";
import { LAYOUT_CSS } from "./style/layout.ts";

export type * from "./report.ts";

/** A file that the build puts beside the command. */
function asset(name: string): string {
  return readFileSync(new URL(name, import.meta.url), "utf8");
}

/** With no `<` in it, nothing that the value holds can end its element. */
function jsonElement(id: string, value: unknown): string {
  return `<script type="application/json" id="${id}">${JSON.stringify(value).replaceAll("<", "\\u003c")}</script>`;
}

/** Writes the page of a report to a file. */
export function writeReport(file: string, report: Report): void {
  const setups = report.setups ?? [];
  const shorten = pathShortener([
    ...process.argv.slice(2).map((word) => word.replace(/^--[\w-]+=/, "")),
    ...setups.flatMap(({ repositoryPaths, profilePath }) => [...repositoryPaths, profilePath ?? ""]),
  ]);
  const script = asset("report_page.js");
  const hash = createHash("sha256").update(script).digest("base64");
  const policy = `default-src 'none'; script-src 'sha256-${hash}'; worker-src blob:; style-src 'unsafe-inline'; img-src data:`;
  const page = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<link rel="icon" href="data:,">
<title>tritonsim</title>
<style>${BASE_CSS}${LAYOUT_CSS}${CHARTS_CSS}</style>
</head>
<body>
<noscript>This report draws itself with JavaScript. It makes no network request.</noscript>
${jsonElement("report", pageData(report, shorten))}
${jsonElement("worker", setups.length > 0 ? asset("report_worker.js") : "")}
<script>${script}</script>
</body>
</html>
`;
  writeAtomically(file, page);
}
