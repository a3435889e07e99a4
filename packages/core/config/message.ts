import { isRecord, lookUp } from "../collections.ts";
import { type CONFIG_SCHEMA, SCHEMA } from "./schema.ts";
import type { FieldSpec, MessageSpec, ValueOf } from "./table.ts";

type MessageName = keyof (typeof CONFIG_SCHEMA)["messages"];

/** A message whose type is known only at run time. Its keys come from the schema, never from a user. */
export type Message = Record<string, unknown>;

/** Whether a field may be written many times: a list or a map. */
export function isRepeated([, , form]: FieldSpec): boolean {
  return form?.list === true || form?.key !== undefined;
}

/** The fields between the braces of one value of a field, if it has braces. A map is written as a list of entries. */
export function fieldsOf([, type, form]: FieldSpec): MessageSpec | undefined {
  return form?.key ? { key: [1, form.key], value: [2, type] } : lookUp(SCHEMA.messages, type);
}

/** The default of a scalar or an enum. */
export function zeroOf(type: string): unknown {
  return type === "string" ? "" : type === "bool" ? false : (lookUp(SCHEMA.enums, type)?.[0] ?? 0);
}

/** A message in which nothing is set. */
export function blank(spec: MessageSpec): Message {
  const message: Message = {};
  for (const [name, [, type, form]] of Object.entries(spec)) {
    if (form?.list) message[name] = [];
    else if (form?.key) message[name] = new Map();
    else if (!form?.oneof && !lookUp(SCHEMA.messages, type)) message[name] = zeroOf(type);
  }
  return message;
}

function conforms(value: unknown, type: string): boolean {
  const spec = lookUp(SCHEMA.messages, type);
  if (!spec) return lookUp(SCHEMA.enums, type)?.some((name) => name === value) ?? typeof value === typeof zeroOf(type);
  if (!isRecord(value)) return false;
  return Object.entries(spec).every(([name, [, itemType, form]]) => {
    const field = value[name];
    if (form?.list) return Array.isArray(field) && field.every((item) => conforms(item, itemType));
    if (form?.key) return field instanceof Map && [...field.values()].every((item) => conforms(item, itemType));
    return field === undefined ? Boolean(form?.oneof ?? lookUp(SCHEMA.messages, itemType)) : conforms(field, itemType);
  });
}

function is<Name extends MessageName>(value: unknown, name: Name): value is ValueOf<typeof CONFIG_SCHEMA, Name> {
  return conforms(value, name);
}

/** A message with its static type: the given fields over the defaults, checked against the table. */
export function create<Name extends MessageName>(
  name: Name,
  fields: Message = {},
): ValueOf<typeof CONFIG_SCHEMA, Name> {
  const message = { ...blank(SCHEMA.messages[name] ?? {}), ...fields };
  if (!is(message, name)) throw new TypeError(`Cannot create a ${name}: its fields do not match the schema`);
  return message;
}
