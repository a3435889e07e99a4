import { lookUp } from "../collections.ts";
import { InputError } from "../errors.ts";
import { quoted } from "../format.ts";
import { suggestName } from "../suggest.ts";
import { fieldsOf, isRepeated, zeroOf } from "./message.ts";
import { scalarValue } from "./scalars.ts";
import { CONFIG_SCHEMA } from "./schema.ts";
import type { TextField, TextMessage, TextValue } from "./syntax.ts";
import type { FieldSpec, MessageSpec } from "./table.ts";

/** The way to a value in a config: field names, each followed by an index if it is a list or a key if it is a map. */
export type FieldPath = readonly (string | number)[];

/** One field along a path, with the item of it that is meant. A map's key is followed by a step to the entry's `value`. */
export interface PathStep {
  name: string;
  field: FieldSpec;
  item?: string | undefined;
}

/** Splits a path written as `instance_group[1].count` or `parameters["a.b"].string_value`. */
export function splitPath(text: string): FieldPath {
  const parts = [...text.matchAll(/(?:^|\.)([^.[\]]+)|\["([^"]*)"\]|\[([^\]]+)\]/gy)];
  if (text === "" || parts.map(([whole]) => whole).join("") !== text) {
    const fix = "Write field names with dots between them, as in instance_group[0].count";
    throw new InputError(`Cannot read the field path ${quoted(text)}`, fix);
  }
  return parts.map(([, name, quotedKey, key]) => name ?? quotedKey ?? key ?? "");
}

/** Checks a path against the schema. */
export function resolvePath(path: FieldPath): PathStep[] {
  const steps: PathStep[] = [];
  const rest = path.map(String);
  let spec: MessageSpec | undefined = CONFIG_SCHEMA.messages.ModelConfig;
  for (let name = rest.shift(); name !== undefined; name = rest.shift()) {
    const parent = steps.at(-1)?.name ?? "a config";
    if (!spec)
      throw new InputError(
        `Cannot look for ${quoted(name)} in ${parent}: it is a single value`,
        `End the path at ${parent}`,
      );
    const field: FieldSpec | undefined = lookUp(spec, name);
    if (!field)
      throw new InputError(`Unknown field ${quoted(name)} of ${parent}`, suggestName(name, Object.keys(spec)));
    const item = field[2]?.key || (isRepeated(field) && /^\d+$/.test(rest[0] ?? "")) ? rest.shift() : undefined;
    if (field[2]?.key && item !== undefined) rest.unshift("value");
    steps.push({ name, field, item });
    spec = fieldsOf(field);
  }
  return steps;
}

/** One value of a field, and the mention of the field that holds it. */
export interface Item {
  mention: TextField;
  value: TextValue;
}

function keyOf(entry: TextValue, type: string): string {
  const key = entry.kind === "message" ? entry.fields.findLast(({ name }) => name === "key")?.values[0] : undefined;
  return String(key && key.kind !== "message" ? scalarValue(key, type) : zeroOf(type));
}

/** The values in a message that a step selects: all those of its field, or those with its index or key. */
export function itemsOf({ fields }: TextMessage, { name, field, item }: PathStep): Item[] {
  const items = fields.flatMap((mention) =>
    mention.name === name ? mention.values.map((value) => ({ mention, value })) : [],
  );
  const keyType = field[2]?.key;
  if (item === undefined) return items;
  return keyType
    ? items.filter(({ value }) => keyOf(value, keyType) === item)
    : items.slice(Number(item), Number(item) + 1);
}

/** Where a value is written, or if it was left out, the nearest thing around it that was not. */
export function offsetOf(tree: TextMessage, path: FieldPath): number {
  let [message, offset] = [tree, 0];
  for (const step of resolvePath(path)) {
    const mention = message.fields.find(({ name }) => name === step.name);
    const found = itemsOf(message, step).at(step.field[2]?.key ? -1 : 0);
    offset = (step.item === undefined ? mention?.start : found?.value.start) ?? offset;
    if (found?.value.kind !== "message") break;
    message = found.value;
  }
  return offset;
}
