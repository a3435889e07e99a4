/** Parsers for the flags of `check` whose values have a grammar of their own. */
import { isRule, RULES, type Rule, suggestName } from "@tritonsim/core";
import { InvalidArgumentError } from "commander";

/** A parser for a repeated `NAME=VALUE` flag. */
export function pairsFlag<T>(parse: (value: string) => T) {
  return (text: string, earlier: ReadonlyMap<string, T> | undefined): Map<string, T> => {
    const [, name, value] = /^([^=]+)=(.*)$/.exec(text) ?? [];
    if (name === undefined || value === undefined) throw new InvalidArgumentError("Write NAME=VALUE, on one line.");
    return new Map(earlier).set(name, parse(value));
  };
}

/** A parser for a repeated list of rules. */
export function rulesFlag(text: string, earlier: readonly Rule[] = []): Rule[] {
  const rules = text.split(",").map((name) => {
    if (!isRule(name)) throw new InvalidArgumentError(suggestName(name, Object.keys(RULES)));
    return name;
  });
  return [...earlier, ...rules];
}
