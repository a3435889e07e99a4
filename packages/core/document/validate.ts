import type * as z from "zod/mini";
import { isRecord } from "../collections.ts";
import { InputError, type Place } from "../errors.ts";
import { suggestName } from "../suggest.ts";

/** The keys that lead from the top of a document to one of its values. */
export type Path = readonly PropertyKey[];

type Issue = z.core.$ZodIssue;

/** The deepest nesting of a profile or scenario. Real ones reach about ten. */
export const MAX_DEPTH = 32;

/** The error for a document past {@link MAX_DEPTH}. */
export function tooDeep(place: Place): InputError {
  return new InputError(
    `Cannot read it: it nests more than ${MAX_DEPTH} deep`,
    "Check that it is the right file",
    place,
  );
}

/** zod passes over a key named `__proto__`, so it is shown a copy in which that key goes by this name. */
const PROTO_ALIAS = "__proto__ ";

const KINDS: Record<string, string> = {
  object: "a group of fields",
  record: "a group of fields",
  array: "a list",
  int: "a whole number",
  string: "text",
  boolean: "true or false",
};

function kindOf(expected: string): string {
  return KINDS[expected] ?? `a ${expected}`;
}

function withAliases(value: unknown, place: () => Place, depth = 0): unknown {
  if (depth > MAX_DEPTH) throw tooDeep(place());
  if (Array.isArray(value)) return value.map((item) => withAliases(item, place, depth + 1));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key === "__proto__" ? PROTO_ALIAS : key,
      withAliases(item, place, depth + 1),
    ]),
  );
}

/** Of the ways in which a value failed a choice of forms, the one for the form that the user evidently meant. */
function mostTelling(issue: Issue): Issue {
  if (issue.code !== "invalid_union") return issue;
  const distance = (issues: Issue[]) =>
    issues.reduce((sum, { code, path }) => sum + (code === "invalid_type" && path.length === 0 ? 100 : 1), 0) +
    // Of two groups of fields, the one with a field much like the unknown one was meant.
    issues.filter(({ code, message }) => code === "unrecognized_keys" && !message.startsWith("Did you mean")).length /
      2 +
    // A word among the keys speaks against a table of sizes. A badly written number does not.
    (issues.some(({ code, path }) => code === "invalid_key" && !/^\d/.test(String(path.at(-1)))) ? 2 : 0);
  const [meant] = issue.errors.toSorted((a, b) => distance(a) - distance(b));
  const inner = meant && distance(meant) < 100 && (meant.find(({ code }) => code === "unrecognized_keys") ?? meant[0]);
  return inner ? mostTelling({ ...inner, path: [...issue.path, ...inner.path] }) : issue;
}

function wanted(issue: Issue): string {
  if (issue.message !== "Invalid input") return issue.message;
  switch (issue.code) {
    case "invalid_type":
      return `Give ${kindOf(issue.expected)}`;
    case "too_small":
      return `Give at least ${issue.minimum}${issue.origin === "array" ? " item" : ""}`;
    case "too_big":
      return `Give at most ${issue.maximum}${issue.origin === "array" ? " items" : ""}`;
    case "invalid_value":
      return `Use one of: ${issue.values.map(String).join(", ")}`;
    case "invalid_key":
      return issue.issues[0] ? wanted(issue.issues[0]) : "Rename it";
    case "invalid_union": {
      const kinds = issue.errors.flat().flatMap((form) => (form.code === "invalid_type" ? kindOf(form.expected) : []));
      return `Give ${[...new Set(kinds)].join(", or ")}`;
    }
    default:
      return "Check it against the published JSON Schema";
  }
}

/** The error option for a group of fields, which answers an unknown field with the nearest known one. */
export function knownFields(names: string[]) {
  return {
    error: (issue: z.core.$ZodRawIssue) =>
      issue.code === "unrecognized_keys" ? suggestName(issue.keys[0] ?? "", names) : undefined,
  };
}

function valueAt(data: unknown, path: Path): unknown {
  return path.reduce<unknown>((value, key) => (value instanceof Object ? Reflect.get(value, key) : undefined), data);
}

/** Checks data against a schema that changes nothing, and throws the first fault with its place. */
export function validate<T>(
  schema: z.ZodMiniType<T>,
  data: unknown,
  locate: (path: Path) => Place = () => ({}),
): asserts data is T {
  const first = schema.safeParse(withAliases(data, () => locate([]))).error?.issues;
  const found = first?.find(({ code }) => code === "unrecognized_keys") ?? first?.[0];
  if (!found) return;
  const issue = mostTelling(found);
  const unknown = issue.code === "unrecognized_keys";
  const path = [...issue.path, ...(unknown ? issue.keys.slice(0, 1) : [])].map((key) =>
    key === PROTO_ALIAS ? "__proto__" : key,
  );
  const name = path.length > 0 ? `"${path.join(".")}"` : "the whole file";
  const value = valueAt(data, path);
  const shown = typeof value === "number" ? String(value) : JSON.stringify(value)?.slice(0, 60);
  const reason = unknown
    ? `Unknown field ${name}`
    : shown
      ? `Cannot use ${shown} for ${name}`
      : `Missing field ${name}`;
  const isQuotedNumber = typeof value === "string" && /^\d+(\.\d+)?$/.test(value) && !unknown;
  throw new InputError(reason, wanted(issue) + (isQuotedNumber ? ". In quotes, a number is text" : ""), locate(path));
}

/** How many items of a long list are checked at a time. */
const SLICE = 1000;

/** As {@link validate}, for data in which one list may have up to `most` items. Checking copies what it checks. */
export function validateLong<T>(
  schema: z.ZodMiniType<T>,
  data: unknown,
  field: string,
  most: number,
): asserts data is T {
  const list = isRecord(data) ? data[field] : undefined;
  if (isRecord(data) && Array.isArray(list) && list.length > SLICE && list.length <= most) {
    const fits = (start: number) =>
      schema.safeParse(withAliases({ ...data, [field]: list.slice(start, start + SLICE) }, () => ({}))).success;
    if (Array.from({ length: Math.ceil(list.length / SLICE) }, (_, index) => index * SLICE).every(fits)) return;
  }
  validate(schema, data);
}
