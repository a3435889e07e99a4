/** Generates configs from the schema table, spelt in every way that the text format allows. */
import fc from "fast-check";
import { fieldsOf, isRepeated } from "../message.ts";
import { SCHEMA } from "../schema.ts";

const gap = fc.constantFrom(" ", " ", "\n", "\r\n", "\t", "\n  ", ' # a "note" {é\n');
const joined = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === "string" ? fc.constant(part) : part))).map((all) => all.join(""));
const piece = fc.constantFrom(
  "a",
  "b",
  "é",
  "😀",
  " ",
  "#",
  "}",
  "\\n",
  "\\\\",
  '\\"',
  "\\'",
  "\\101",
  "\\x41_",
  "\\u00e9",
  "\\303\\251",
  "\\U0001F600",
);
const literal = fc
  .tuple(fc.constantFrom('"', "'"), fc.array(piece, { maxLength: 3 }))
  .map(([quote, pieces]) => quote + pieces.join("") + quote);

function integer(min, max) {
  return fc
    .tuple(fc.oneof(fc.bigInt(min < 0n ? -2n : 0n, 9n), fc.bigInt(min, max)), fc.constantFrom(10, 10, 16, 8))
    .map(([value, base]) => {
      const size = value < 0n ? -value : value;
      return `${value < 0n ? "-" : ""}${{ 10: "", 16: "0x", 8: "0" }[base]}${size.toString(base)}`;
    });
}

const float = fc.constantFrom("0", "1", "-2", "0.5", ".25", "1.", "1e3", "25E-2", "1.5f", "inf", "-Infinity", "nan");
const SCALARS = {
  string: fc.array(literal, { minLength: 1, maxLength: 2 }).map((parts) => parts.join(" ")),
  bool: fc.constantFrom("true", "True", "t", "1", "false", "False", "f", "0"),
  int32: integer(-(2n ** 31n), 2n ** 31n - 1n),
  uint32: integer(0n, 2n ** 32n - 1n),
  int64: integer(-(2n ** 63n), 2n ** 63n - 1n),
  uint64: integer(0n, 2n ** 64n - 1n),
  float,
  double: float,
};

function value(field) {
  const spec = fieldsOf(field);
  if (spec) return fc.oneof(joined("{", body(spec), "}"), joined("<", gap, body(spec), ">"));
  const names = SCHEMA.enums[field[1]];
  return names ? fc.constantFrom(...names, ...names.map((_, index) => String(index))) : SCALARS[field[1]];
}

function mention(name, field) {
  const one = value(field);
  const colon = fieldsOf(field) ? fc.constantFrom(":", " ", " : ") : fc.constantFrom(":", " : ");
  const written = isRepeated(field)
    ? fc.oneof(
        one,
        fc.array(one, { maxLength: 3 }).map((items) => `[${items.join(", ")}]`),
      )
    : one;
  const group = isRepeated(field) ? undefined : (field[2]?.oneof ?? name);
  return fc.record({
    group: fc.constant(group),
    text: joined(name, colon, gap, written, fc.constantFrom("", "", ",", " ;"), gap),
  });
}

function body(spec, maxLength = 4) {
  const mentions = Object.entries(spec).map(([name, field]) => mention(name, field));
  if (mentions.length === 0) return gap;
  const unique = (all) =>
    all.filter(({ group }, index) => !group || all.findIndex((other) => other.group === group) === index);
  return fc.array(fc.oneof(...mentions), { maxLength }).map((all) =>
    unique(all)
      .map(({ text }) => text)
      .join(""),
  );
}

/** The text of a config that parses. */
export const configText = body(SCHEMA.messages.ModelConfig, 8);

const NOISE = [
  ..."{}<>[]:,;-\"'\\#\n\0 0.9xe",
  "$" + "{x}",
  "\ufeff",
  "\udce9",
  "__proto__",
  "constructor",
  "key",
  "99999999999999999999",
];

/** A text with a few pieces cut, doubled or put in, and perhaps its end lost. */
export function mutated(text, noise = NOISE) {
  const change = fc.tuple(fc.nat(), fc.nat(6), fc.constantFrom("", "double", "truncate", ...noise));
  return fc.tuple(text, fc.array(change, { minLength: 1, maxLength: 3 })).map(([start, changes]) =>
    changes.reduce((current, [position, length, insert]) => {
      const at = position % (current.length + 1);
      if (insert === "truncate") return current.slice(0, at);
      if (insert === "double") return current.slice(0, at + 5 * length) + current.slice(at);
      return current.slice(0, at) + insert + current.slice(at + length);
    }, start),
  );
}
