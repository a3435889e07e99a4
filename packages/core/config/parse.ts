import { isRecord, lookUp } from "../collections.ts";
import { quoted } from "../format.ts";
import { nearestName, suggestName } from "../suggest.ts";
import type { Fault } from "./fault.ts";
import { blank, create, fieldsOf, isRepeated, type Message, zeroOf } from "./message.ts";
import { describeType, scalarValue, stringLiteral } from "./scalars.ts";
import { CONFIG_SCHEMA, type ModelConfig, SCHEMA } from "./schema.ts";
import {
  parseSyntax,
  placeholderFault,
  type TextField,
  type TextMessage,
  type TextScalar,
  type TextValue,
} from "./syntax.ts";
import type { FieldSpec, MessageSpec } from "./table.ts";

/** The most faults reported for one file. */
export const MAX_FAULTS = 100;

/** The most items in one list or map. */
export const MAX_ITEMS = 2000;

/** What could be made of a config's text. */
export interface ConfigReading {
  config: ModelConfig;
  /** What is wrong with the text. Triton refuses it for any fault that is not `tolerated`. */
  faults: Fault[];
  /** Whether `config` holds all that the author meant, so that further checks of it raise no false alarm. */
  understood: boolean;
}

/** The value that a refused scalar was probably meant to be, and how to write it. */
function repair(scalar: TextScalar, type: string): { value: unknown; text: string } | undefined {
  const written = `${scalar.negative ? "-" : ""}${scalar.text}`;
  if (type === "string") return { value: written, text: stringLiteral(written) };
  const names = type === "bool" ? ["true", "false"] : lookUp(SCHEMA.enums, type);
  const text = names
    ? (names.find((name) => name.endsWith(`_${written.toUpperCase()}`)) ?? nearestName(written, names))
    : String(written.trim() === "" ? Number.NaN : Number(written));
  const tree = parseSyntax(`v: ${text}`);
  const token = "fields" in tree ? tree.fields[0]?.values[0] : undefined;
  const value = token && token.kind !== "message" && text !== "NaN" ? scalarValue(token, type) : undefined;
  return text === undefined || value === undefined ? undefined : { value, text };
}

/** Binds a syntax tree to the schema. Unlike protobuf it carries on after a fault, so that one pass finds them all. */
export class Binder {
  readonly faults: Fault[] = [];
  understood = true;

  #report(fault: Fault, understood: boolean): void {
    if (this.faults.length < MAX_FAULTS) this.faults.push(fault);
    this.understood &&= understood;
  }

  message({ fields }: TextMessage, spec: MessageSpec): Message {
    const message = blank(spec);
    const counts = new Map<string, number>();
    for (const field of fields) {
      if (this.faults.length >= MAX_FAULTS) {
        this.understood = false;
        break;
      }
      const name = lookUp(spec, field.name) ? field.name : this.#unknown(field, spec, fields);
      const fieldSpec = name === undefined ? undefined : spec[name];
      if (name === undefined || !fieldSpec || this.#clashes(field, name, message, spec)) continue;
      const count = (counts.get(name) ?? 0) + field.values.length;
      counts.set(name, count);
      if (count > MAX_ITEMS) {
        const reason = `Cannot read more than the limit of ${MAX_ITEMS} items in ${name}`;
        this.#report({ offset: field.start, message: reason, fix: "Shorten the list, or split the model" }, false);
        break;
      }
      this.#checkForm(field, fieldSpec);
      for (const written of field.values) {
        const value = this.#value(written, name, fieldSpec);
        const held = message[name];
        if (value === undefined) continue;
        if (Array.isArray(held)) held.push(value);
        else if (held instanceof Map && isRecord(value)) {
          held.set(value.key, value.value ?? blank(SCHEMA.messages[fieldSpec[1]] ?? {}));
        } else message[name] = value;
      }
    }
    return message;
  }

  /** Reports a name that the message lacks, and gives the one to read in its place. */
  #unknown({ name, start }: TextField, spec: MessageSpec, siblings: TextField[]): string | undefined {
    const holders = Object.values(SCHEMA.messages).flatMap((message) =>
      Object.entries(message).flatMap(([holder, field]) => (lookUp(fieldsOf(field), name) ? [holder] : [])),
    );
    if (lookUp(CONFIG_SCHEMA.messages.ModelConfig, name)) holders.unshift("the top level");
    const nearest = holders.length === 0 ? nearestName(name, Object.keys(spec)) : undefined;
    const fix =
      holders.length > 0
        ? `Check the braces: it is a field of ${[...new Set(holders)].slice(0, 3).join(" or ")}`
        : nearest
          ? `Did you mean "${nearest}"? If it is a field of a Triton newer than 2.66, this check cannot know it`
          : `Remove it, unless it is a field of a Triton newer than 2.66. ${suggestName(name, Object.keys(spec))}`;
    const taken = siblings.some((sibling) => sibling.name === nearest);
    this.#report({ offset: start, message: `Unknown field ${quoted(name)}`, fix }, holders.length === 0);
    return taken ? undefined : nearest;
  }

  /** Reports a field that may not be set again, or beside another of its oneof. */
  #clashes({ start: offset }: TextField, name: string, message: Message, spec: MessageSpec): boolean {
    const field = spec[name];
    if (!field || isRepeated(field)) return false;
    const oneof = field[2]?.oneof;
    // Protobuf cannot tell a scalar at its default from one never set, so it lets that one be set again.
    if (message[name] !== undefined && (oneof || !Object.is(message[name], zeroOf(field[1])))) {
      this.#report({ offset, message: `Cannot set ${name} twice`, fix: "Merge the two, or remove one" }, false);
      return true;
    }
    const rival = oneof && Object.keys(message).find((other) => spec[other]?.[2]?.oneof === oneof);
    if (!rival) return false;
    const fix =
      name === "ensemble_scheduling" || rival === "ensemble_scheduling"
        ? "An ensemble has no batcher: move it to the models of its steps"
        : "Keep one of the two";
    this.#report({ offset, message: `Cannot set both ${rival} and ${name}`, fix }, name !== "ensemble_scheduling");
    return true;
  }

  #checkForm({ name, start, colon, list, valueStart }: TextField, field: FieldSpec): void {
    if (!colon && !fieldsOf(field)) {
      this.#report({ offset: start, message: `Expected ":" after ${name}`, fix: `Write ${name}: VALUE` }, true);
    }
    if (list && !isRepeated(field)) {
      const message = `Cannot give ${name} a list: it takes one value`;
      this.#report({ offset: valueStart, message, fix: "Remove the square brackets" }, false);
    }
  }

  #value(value: TextValue, name: string, field: FieldSpec): unknown {
    const [spec, type, offset] = [fieldsOf(field), field[1], value.start];
    if (value.kind === "placeholder") return this.#report(placeholderFault(value), false);
    if (value.kind === "message") {
      if (spec) return this.message(value, spec);
      const message = `Cannot give ${name} a message: it takes ${describeType(type)}`;
      return this.#report({ offset, message, fix: `Write ${name}: VALUE, without braces` }, false);
    }
    const shown = () =>
      `${value.kind === "string" ? "the string " : ""}${quoted(`${value.negative ? "-" : ""}${value.text}`)}`;
    if (spec) {
      const fix = `Write ${name} { ${Object.keys(spec)
        .slice(0, 2)
        .map((inner) => `${inner}: ... `)
        .join("")}}`;
      return this.#report({ offset, message: `Cannot set ${name} to ${shown()}: it takes a message`, fix }, false);
    }
    const read = scalarValue(value, type);
    if (read !== undefined) return read;
    const names = lookUp(SCHEMA.enums, type);
    if (names && scalarValue(value, "int32") !== undefined) {
      // Protobuf keeps a number that its enum lacks, and Triton looks at only some of them as it loads.
      const fault = {
        offset,
        message: `There is no ${name} with the number ${shown()}`,
        fix: `Use one of: ${names.join(", ")}`,
      };
      const refused = ["InstanceKind", "BatchInputKind", "BatchOutputKind"].includes(type);
      return this.#report(
        refused ? fault : { ...fault, kind: "tolerated" },
        type !== "DataType" && type !== "ControlKind",
      );
    }
    const meant = repair(value, type);
    const fix = meant
      ? `Did you mean ${meant.text}?`
      : names
        ? `Use one of: ${names.join(", ")}`
        : `Write ${describeType(type)}`;
    this.#report(
      { offset, message: `Cannot set ${name} to ${shown()}: it takes ${describeType(type)}`, fix },
      meant !== undefined,
    );
    return meant?.value;
  }
}

/** Reads a config's text as far as it can be read. */
export function readConfig(text: string): ConfigReading {
  const tree = parseSyntax(text);
  const binder = new Binder();
  if (text.startsWith("\ufeff")) {
    const fix = "Save the file as UTF-8 without a byte-order mark";
    binder.faults.push({ offset: 0, message: "Triton cannot read a config that starts with a byte-order mark", fix });
  }
  if (text.includes("#") && text.includes("\r") && !text.includes("\n")) {
    const message = "The lines end in a bare carriage return, so Triton reads all that follows a # as a comment";
    binder.faults.push({
      offset: text.indexOf("#"),
      message,
      fix: "Save it with LF or CRLF line ends",
      kind: "tolerated",
    });
  }
  if (!("fields" in tree))
    return { config: create("ModelConfig"), faults: [...binder.faults, tree], understood: false };
  const config = create("ModelConfig", binder.message(tree, CONFIG_SCHEMA.messages.ModelConfig));
  return { config, faults: binder.faults, understood: binder.understood };
}
