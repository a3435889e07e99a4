import { isRecord, lookUp } from "../collections.ts";
import { InputError } from "../errors.ts";
import { quoted } from "../format.ts";
import { blank, create, type Message } from "./message.ts";
import { describeType } from "./scalars.ts";
import { CONFIG_SCHEMA, type ModelConfig, SCHEMA } from "./schema.ts";
import { camelCase, type MessageSpec } from "./table.ts";

function refuse(path: string, wanted: string): never {
  const fix = "Pass a config as Triton gives it at /v2/models/NAME/config";
  throw new InputError(`Cannot read the config's JSON: ${quoted(path)} must be ${wanted}`, fix);
}

function valueFrom(json: unknown, type: string, path: string): unknown {
  const spec = lookUp(SCHEMA.messages, type);
  if (spec) return messageFrom(json, spec, path);
  const names = lookUp(SCHEMA.enums, type);
  if (names)
    return names.find((name, number) => json === name || json === number) ?? refuse(path, `one of ${names.join(", ")}`);
  if (type === "string") return typeof json === "string" ? json : refuse(path, describeType(type));
  if (type === "bool") return typeof json === "boolean" ? json : refuse(path, describeType(type));
  // Protobuf's JSON writes 64-bit integers as strings, and Triton's HTTP endpoint as numbers.
  const number = typeof json === "bigint" || (typeof json === "string" && json.trim() !== "") ? Number(json) : json;
  const whole = type !== "float" && type !== "double";
  if (typeof number !== "number") return refuse(path, describeType(type));
  const valid = whole
    ? Number.isInteger(number) && (number >= 0 || !type.startsWith("u"))
    : !Number.isNaN(number) || json === "NaN";
  return valid ? number : refuse(path, describeType(type));
}

function messageFrom(json: unknown, spec: MessageSpec, path: string): Message {
  if (!isRecord(json)) return refuse(path, "an object");
  const message = blank(spec);
  for (const [name, [, type, form]] of Object.entries(spec)) {
    const value = lookUp(json, name) ?? lookUp(json, camelCase(name));
    const at = `${path}.${name}`;
    if (value === undefined || value === null) continue;
    if (form?.list) {
      if (!Array.isArray(value)) return refuse(at, "a list");
      message[name] = value.map((item, index) => valueFrom(item, type, `${at}[${index}]`));
    } else if (form?.key) {
      if (!isRecord(value)) return refuse(at, "an object");
      const keyType = form.key;
      const entries = Object.entries(value).map(
        ([key, item]) => [valueFrom(key, keyType, at), valueFrom(item, type, `${at}[${key}]`)] as const,
      );
      message[name] = new Map(entries);
    } else message[name] = valueFrom(value, type, at);
  }
  return message;
}

/** Reads a config in JSON form, with field names in snake case or camel case. Fields of a newer Triton are passed over. */
export function fromConfigJson(json: unknown): ModelConfig {
  return create("ModelConfig", messageFrom(json, CONFIG_SCHEMA.messages.ModelConfig, "config"));
}

function toJson(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toJson);
  if (value instanceof Map || isRecord(value))
    return objectOf(value instanceof Map ? [...value] : Object.entries(value));
  return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
}

function objectOf(entries: [string, unknown][]): Record<string, unknown> {
  return Object.fromEntries(entries.map(([key, value]) => [key, toJson(value)]));
}

/** A config in Triton's JSON form: the field names of `config.pbtxt`, enums by name and maps as objects. */
export function toConfigJson(config: ModelConfig): Record<string, unknown> {
  return objectOf(Object.entries(config));
}
