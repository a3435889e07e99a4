/** The forms in which `check` prints its problems. */

import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import { type CheckResult, counted, formatPlace, type Problem, RULES } from "@tritonsim/core";
import manifest from "../../../package.json" with { type: "json" };
import { inFlags } from "../option_names.ts";
import { annotation, checkoutPath, paint, plain } from "../terminal/mod.ts";

const COLOURS = { error: "red", warning: "yellow", note: "cyan" } as const;

/** A user's text on one line, so that it cannot pose as a line of ours, or as a command to a CI runner. */
function oneLine(text: string): string {
  return plain(text).replaceAll("\n", "\\n");
}

function summary({ ok, problems, suppressed }: CheckResult, modelCount: number): string {
  const counts = Object.keys(COLOURS).flatMap((severity) => {
    const count = problems.filter((problem) => problem.severity === severity).length;
    return count > 0 ? counted(count, severity) : [];
  });
  const found = `${counts.join(", ") || "no problems"}${suppressed > 0 ? ` (${suppressed} ignored)` : ""}`;
  return `Checked ${counted(modelCount, "model")}: ${found}${ok ? "" : ". Triton would refuse this repository"}`;
}

/** The problems for a person to read. */
export function asText(result: CheckResult, modelCount: number): string {
  const blocks = result.problems.map((problem) => {
    const { severity, message, rule, fix } = problem;
    const heading = `${oneLine(formatPlace(problem))}: ${paint(COLOURS[severity], severity)}: ${oneLine(message)}`;
    return `${heading} ${paint("dim", `[${rule}]`)}\n  ${oneLine(inFlags(fix))}\n`;
  });
  return [...blocks, summary(result, modelCount)].join("\n");
}

/** The problems as workflow commands, which GitHub Actions shows beside the lines of a pull request. */
export function asAnnotations(result: CheckResult, modelCount: number): string {
  const lines = result.problems.map(({ severity, rule, message, fix, ...place }) =>
    annotation(severity === "note" ? "notice" : severity, place, rule, `${message}\n${inFlags(fix)}`),
  );
  return [...lines, summary(result, modelCount)].join("\n");
}

function sarifResult({ rule, severity, message, fix, file, line, column }: Problem) {
  const path = checkoutPath(file);
  const uri =
    path.startsWith("..") || isAbsolute(path)
      ? pathToFileURL(path).href
      : path.split("/").map(encodeURIComponent).join("/");
  return {
    ruleId: rule,
    level: severity,
    // In a SARIF message, square brackets can make a link and braces a placeholder.
    message: { text: `${message}. ${inFlags(fix)}`.replace(/[[\]\\]/g, "\\$&").replace(/[{}]/g, "$&$&") },
    locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: line, startColumn: column } } }],
  };
}

/** The problems as a SARIF 2.1.0 log, for code scanning. */
export function asSarif({ problems }: CheckResult) {
  const rules = Object.entries(RULES).map(([id, text]) => ({ id, shortDescription: { text } }));
  const tool = { driver: { name: manifest.name, version: manifest.version, rules } };
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool, columnKind: "utf16CodeUnits", results: problems.map(sarifResult) }],
  };
}
