import type { FieldPath } from "../config/mod.ts";
import { quoted } from "../format.ts";
import type { Location } from "../repository/mod.ts";
import { nearestName } from "../suggest.ts";
import type { Rule } from "./rules.ts";

/** An error means that Triton refuses the model. A warning probably hurts, and a note may. */
export type Severity = "error" | "warning" | "note";

/** What a rule found in a model, before it is located. */
export interface Finding {
  severity: Severity;
  rule: Rule;
  /** A field of the model's config, an offset in its text, or a place in another file. */
  at: FieldPath | number | Location;
  message: string;
  fix: string;
}

/** Makes the findings of one rule and severity. */
export function finder(severity: Severity, rule: Rule) {
  return (at: Finding["at"], message: string, fix: string): Finding => ({ severity, rule, at, message, fix });
}

/** Among more names than this, looking for the nearest takes too long. */
const MAX_CANDIDATES = 300;

/** The fix for an unknown name: the nearest of the candidates, or else the given advice. */
export function didYouMean(name: string, candidates: readonly string[], otherwise: string): string {
  const nearest = candidates.length > MAX_CANDIDATES ? undefined : nearestName(name, candidates);
  return nearest === undefined ? otherwise : `Did you mean ${quoted(nearest)}?`;
}

/** Writes a shape as a config does. */
export function shapeText(dims: readonly number[]): string {
  return `[${dims.join(", ")}]`;
}

/** Whether two shapes can be the same. A dimension of -1 matches any. */
export function shapesMatch(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.every((dim, index) => dim === b[index] || dim === -1 || b[index] === -1);
}
