import { isRecord } from "../collections.ts";
import { fieldsOf, type Message, zeroOf } from "./message.ts";
import { stringLiteral } from "./scalars.ts";
import { CONFIG_SCHEMA, type ModelConfig } from "./schema.ts";
import type { MessageSpec } from "./table.ts";

function scalarText(value: unknown, type: string): string {
  if (type === "string") return stringLiteral(String(value));
  if (typeof value !== "number" || !type.includes("int")) return Object.is(value, -0) ? "-0" : String(value);
  // The largest 64-bit integers round up as numbers, to one past what the type holds.
  const top = type === "int64" ? 2n ** 63n : 2n ** 64n;
  return String(BigInt(value) === top ? top - 1n : BigInt(value));
}

function linesOf(message: Message, spec: MessageSpec): string[] {
  return Object.entries(spec).flatMap(([name, field]) => {
    const [, type, form] = field;
    const held = message[name];
    const inner = fieldsOf(field);
    if (held === undefined) return [];
    if (inner) {
      const items: unknown[] = held instanceof Map ? [...held].map(([key, value]) => ({ key, value })) : [held].flat();
      return items.filter(isRecord).flatMap((item) => {
        const lines = linesOf(item, inner);
        return lines.length === 0 ? [`${name} { }`] : [`${name} {`, ...lines.map((line) => `  ${line}`), "}"];
      });
    }
    if (Array.isArray(held))
      return held.length === 0 ? [] : [`${name}: [ ${held.map((item) => scalarText(item, type)).join(", ")} ]`];
    return Object.is(held, zeroOf(type)) && !form?.oneof ? [] : [`${name}: ${scalarText(held, type)}`];
  });
}

/** Writes a config as the text of a `config.pbtxt`, leaving out what is at its default. */
export function formatConfig(config: ModelConfig): string {
  return linesOf(config, CONFIG_SCHEMA.messages.ModelConfig)
    .map((line) => `${line}\n`)
    .join("");
}
