/** Parsers for the flags of `check` whose values have a grammar of their own. */
import { isRule, RULES, type Rule, suggestName } from "@tritonsim/core";
import { InvalidArgumentError } from "commander";

/** A parser for a repeated list of rules. */
export function rulesFlag(text: string, earlier: readonly Rule[] = []): Rule[] {
  const rules = text.split(",").map((name) => {
    if (!isRule(name)) throw new InvalidArgumentError(suggestName(name, Object.keys(RULES)));
    return name;
  });
  return [...earlier, ...rules];
}
