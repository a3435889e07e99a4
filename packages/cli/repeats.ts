/** Flags that are given several times. */
import { isDeepStrictEqual } from "node:util";
import { shellWord } from "@tritonsim/core";
import type { Command, Option } from "commander";
import { warn } from "./terminal/mod.ts";

/** The most values of one flag that are each tried against the others. */
const MAX_VALUES = 100;

/** The values that make no difference to the outcome. */
function lostValues(command: Command, { flags, parseArg }: Option, given: string[]): string[] {
  const values = given.filter((value, index) => given.lastIndexOf(value) === index);
  if (values.length < 2 || values.length > MAX_VALUES) return [];
  if (flags.endsWith("=value>")) {
    const names = values.map((value) => value.split("=")[0]);
    return values.filter((_, index) => names.lastIndexOf(names[index]) > index);
  }
  const outcome = (all: string[]) =>
    all.reduce<unknown>((earlier, value) => (parseArg ? parseArg(value, earlier) : value), undefined);
  // A command may gather a shared flag's values under another name.
  const lists = Object.values(command.opts()).filter(Array.isArray);
  const isIdle = (value: string) =>
    isDeepStrictEqual(outcome(values.filter((other) => other !== value)), outcome(values));
  return values.filter((value) => !lists.some((list) => list.includes(value)) && isIdle(value));
}

/** Makes a command warn of each value of a repeated flag that another one overrides. */
export function warnOfLostValues(command: Command): void {
  const given = new Map<Option, string[]>();
  for (const option of command.options.filter(({ required }) => required)) {
    given.set(option, []);
    command.on(`option:${option.name()}`, (value: string) => given.get(option)?.push(value));
  }
  command.hook("preAction", () => {
    for (const [option, values] of given) {
      for (const value of lostValues(command, option, values)) {
        warn(`${option.long} ${shellWord(value)} has no effect, because another ${option.long} overrides it`);
      }
    }
  });
}
