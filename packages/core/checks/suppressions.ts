import { fillPlaceholders } from "../config/mod.ts";
import { quoted } from "../format.ts";
import type { Model } from "../repository/mod.ts";
import { suggestName } from "../suggest.ts";
import { type Finding, finder } from "./finding.ts";
import { isRule, RULES, type Rule } from "./rules.ts";

/** The most unknown names that are reported for one config. */
const MAX_UNKNOWN = 10;

/** The rules that a config's `# tritonsim-ignore RULE, RULE: reason` comments name, and findings for other names. */
export function readSuppressions({ text, source }: Model): { rules: Rule[]; findings: Finding[] } {
  const rules: Rule[] = [];
  const findings: Finding[] = [];
  const comments = fillPlaceholders(text, source.placeholders).matchAll(
    /#[ \t]*tritonsim-ignore\b:?[ \t]*([\w-]*(?:,[ \t]*[\w-]+)*)/g,
  );
  for (const { 1: list = "", index } of comments) {
    for (const name of list.split(/,[ \t]*/)) {
      if (isRule(name)) rules.push(name);
      else if (findings.length < MAX_UNKNOWN)
        findings.push(
          finder("warning", "unknown-suppression")(
            index,
            `Cannot ignore ${quoted(name)}: there is no such rule`,
            suggestName(name, Object.keys(RULES)),
          ),
        );
    }
  }
  return { rules, findings };
}
