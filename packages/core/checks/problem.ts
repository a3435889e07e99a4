import type { Model } from "../repository/mod.ts";
import { type Location, locator } from "../repository/mod.ts";
import type { Finding, Severity } from "./finding.ts";
import type { Rule } from "./rules.ts";

/** Something that a check found, where it stands, and what to do about it. */
export interface Problem extends Location {
  severity: Severity;
  rule: Rule;
  /** The name of the model's folder. */
  model: string;
  message: string;
  fix: string;
}

/** Locates a model's findings, and puts them in the order of the file. */
export function locateFindings(model: Model, findings: readonly Finding[]): Problem[] {
  if (findings.length === 0) return [];
  const locate = locator(model);
  const problems = findings.map(({ severity, rule, at, message, fix }) => {
    const location = typeof at !== "number" && "file" in at ? at : locate(at);
    return { severity, rule, model: model.name, ...location, message, fix };
  });
  return problems.sort(
    (a, b) => Number(b.file === model.file) - Number(a.file === model.file) || a.line - b.line || a.column - b.column,
  );
}
