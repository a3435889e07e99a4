/** Parsers for the values of flags. Commander reports what they throw beside the flag's name. */
import { SCENARIO_LIMITS } from "@tritonsim/core";
import { InvalidArgumentError } from "commander";

/** A parser for a finite number from `min` to `max`, both included. */
export function numberFlag(min: number, max = Number.MAX_SAFE_INTEGER, { whole = false } = {}) {
  return (text: string): number => {
    const value = text.trim() === "" ? Number.NaN : Number(text);
    if (value >= min && value <= max && (!whole || Number.isInteger(value))) return value;
    const bounds = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
    throw new InvalidArgumentError(`Give a ${whole ? "whole " : ""}number ${bounds}.`);
  };
}

/** A parser for a whole number from `min` to `max`, both included. */
export function integerFlag(min: number, max?: number) {
  return numberFlag(min, max, { whole: true });
}

/** A parser for perf_analyzer's `start:end:step`, or a list such as `1,2,4`. */
export function rangeFlag(parse: (text: string) => number) {
  return (text: string): number[] => {
    if (!text.includes(":")) return text.split(",").map(parse);
    const [start = 1, end = start, step = 1, ...rest] = text.split(":").map(parse);
    const count = Math.floor((end - start) / step + 1e-9) + 1;
    if (rest.length > 0 || !(count >= 1)) throw new InvalidArgumentError("Write start:end:step, or a list like 1,2,4.");
    const { levels } = SCENARIO_LIMITS;
    if (count > levels) throw new InvalidArgumentError(`Use a larger step: the limit is ${levels} levels.`);
    return Array.from({ length: count }, (_, index) => Number((start + index * step).toPrecision(12)));
  };
}

/** Gathers the values of a flag that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** A parser from a percentage, written with or without its sign, to a share. */
export function percentFlag(min: number, max: number) {
  return (text: string): number => numberFlag(min, max)(text.replace(/%$/, "")) / 100;
}

/** A parser for a repeated `NAME=VALUE` flag. */
export function pairsFlag<T>(parse: (value: string) => T) {
  return (text: string, earlier: ReadonlyMap<string, T> | undefined): Map<string, T> => {
    const [, name, value] = /^([^=]+)=(.*)$/.exec(text) ?? [];
    if (name === undefined || value === undefined) throw new InvalidArgumentError("Write NAME=VALUE, on one line.");
    return new Map(earlier).set(name, parse(value));
  };
}
