import { createHash } from "node:crypto";
import { pageData } from "./page_data.ts";
import { pathShortener } from "./paths.ts";
import type { Report } from "./report.ts";

/** With no `<` in it, nothing that the value holds can end its element. */
function jsonElement(id: string, value: unknown): string {
  return `<script type="application/json" id="${id}">${JSON.stringify(value).replaceAll("<", "\\u003c")}</script>`;
}

/** The text of a report's page. `asset` gives the built scripts and style by file name. */
export function reportPage(report: Report, asset: (name: string) => string): string {
  const setups = report.setups ?? [];
  const shorten = pathShortener([
    ...process.argv.slice(2).map((word) => word.replace(/^--[\w-]+=/, "")),
    ...setups.flatMap(({ repositoryPaths, profilePaths }) => [...repositoryPaths, ...profilePaths]),
  ]);
  const script = asset("report_page.js");
  const hash = createHash("sha256").update(script).digest("base64");
  const policy = `default-src 'none'; script-src 'sha256-${hash}'; worker-src blob:; style-src 'unsafe-inline'; img-src data:`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<link rel="icon" href="data:,">
<title>tritonsim</title>
<style>${asset("report_page.css")}</style>
</head>
<body>
<noscript>This report draws itself with JavaScript. It makes no network request.</noscript>
${jsonElement("report", pageData(report, shorten))}
${jsonElement("worker", setups.length > 0 ? asset("report_worker.js") : "")}
<script>${script}</script>
</body>
</html>
`;
}
