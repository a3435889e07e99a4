import { lookUp } from "../collections.ts";
import { SCHEMA } from "./schema.ts";
import type { TextScalar } from "./syntax.ts";

const RANGES: Record<string, [min: bigint, max: bigint]> = {
  int32: [-(2n ** 31n), 2n ** 31n - 1n],
  uint32: [0n, 2n ** 32n - 1n],
  int64: [-(2n ** 63n), 2n ** 63n - 1n],
  uint64: [0n, 2n ** 64n - 1n],
};
const BOOLEANS = new Map(Object.entries({ true: true, True: true, t: true, false: false, False: false, f: false }));

function integerOf({ kind, text, negative }: TextScalar, [min, max]: [bigint, bigint]): number | undefined {
  if (kind !== "integer" || (negative && min === 0n)) return undefined;
  const digits = text.replace(/^(0[xX]?)0+(?=.)/, "$1");
  if (digits.length > 24) return undefined;
  const size = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
  const value = negative ? -size : size;
  return value >= min && value <= max ? Number(value) : undefined;
}

function floatOf({ kind, text, negative }: TextScalar): number | undefined {
  const sign = negative ? -1 : 1;
  if (kind === "word" && /^inf(inity)?$/i.test(text)) return sign * Number.POSITIVE_INFINITY;
  if (kind === "word" && /^nan$/i.test(text)) return Number.NaN;
  // Hexadecimal and octal are for integer fields only.
  return kind === "float" || (kind === "integer" && !/^0./.test(text)) ? sign * Number.parseFloat(text) : undefined;
}

/** The value of a scalar or enum field, or undefined if protobuf refuses what is written. */
export function scalarValue(scalar: TextScalar, type: string): string | number | boolean | undefined {
  const word = scalar.kind === "word" && !scalar.negative ? scalar.text : undefined;
  const range = lookUp(RANGES, type);
  const names = lookUp(SCHEMA.enums, type);
  if (range) return integerOf(scalar, range);
  if (names) return word ? names.find((name) => name === word) : names[integerOf(scalar, [-1n, 255n]) ?? -1];
  if (type === "string") return scalar.kind === "string" && !scalar.negative ? scalar.text : undefined;
  if (type === "bool") return word ? BOOLEANS.get(word) : [false, true][integerOf(scalar, [0n, 1n]) ?? -1];
  return floatOf(scalar);
}

/** What a field of a scalar or enum type takes, in words. */
export function describeType(type: string): string {
  const range = lookUp(RANGES, type);
  if (range) return `a whole number from ${range[0]} to ${range[1]}`;
  if (lookUp(SCHEMA.enums, type)) return "one of its names, without quotes";
  return type === "string" ? "a string in quotes" : type === "bool" ? "true or false" : "a decimal number";
}

/** Writes a string as the text format wants it. */
export function stringLiteral(value: string): string {
  const escaped = value.replace(/["\\]/g, "\\$&").replace(/[^ -~\u0080-\udc7f\udd00-\u{10ffff}]/gu, (character) => {
    return `\\${(character.charCodeAt(0) & 0xff).toString(8).padStart(3, "0")}`;
  });
  return `"${escaped}"`;
}
