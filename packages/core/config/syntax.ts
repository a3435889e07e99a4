import { quoted } from "../format.ts";
import { type Fault, SyntaxFault } from "./fault.ts";
import { joinBytes, nextToken, type Token } from "./tokens.ts";

/** The most messages that may lie inside each other. The schema itself needs 7. */
export const MAX_NESTING = 32;
/** The size of the largest config. */
export const MAX_CONFIG_BYTES = 2 ** 20;

/** A stretch of the text: `start` is included and `end` is not. */
export interface Span {
  start: number;
  end: number;
}

/** A message as written, braces included. The whole file is one, without braces. */
export interface TextMessage extends Span {
  kind: "message";
  fields: TextField[];
}

/** A single value as written. A minus sign is part of its span, but not of its `text`. */
export interface TextScalar extends Token {
  negative: boolean;
}

export type TextValue = TextMessage | TextScalar;

/** One mention of a field, from its name to the end of its value. */
export interface TextField extends Span {
  name: string;
  colon: boolean;
  /** Whether the values stand in square brackets. */
  list: boolean;
  valueStart: number;
  values: TextValue[];
}

/** The fault for a template variable that has no value. */
export function placeholderFault({ start, text }: Token): Fault {
  const fix = `Fill in the template, or pass \`placeholders\` ${text.slice(2, -1)}=VALUE`;
  return { offset: start, message: `Cannot read the unfilled placeholder ${text}`, fix, kind: "placeholder" };
}

class Parser {
  readonly #text: string;
  #token: Token;
  #lastEnd = 0;

  constructor(text: string) {
    this.#text = text;
    this.#token = nextToken(text, text.startsWith("\ufeff") ? 1 : 0);
  }

  #advance(): Token {
    const token = this.#token;
    this.#lastEnd = token.end;
    this.#token = nextToken(this.#text, token.end);
    return token;
  }

  #take(symbol: string): boolean {
    const found = this.#token.kind === "symbol" && this.#token.text === symbol;
    if (found) this.#advance();
    return found;
  }

  #expected(what: string, fix: string): SyntaxFault {
    const { kind, start, end } = this.#token;
    if (kind === "placeholder") return new SyntaxFault(placeholderFault(this.#token));
    const found = kind === "end" ? "the end of the file" : quoted(this.#text.slice(start, end));
    const offset = kind === "end" ? this.#lastEnd : start;
    return new SyntaxFault({ offset, message: `Expected ${what}, found ${found}`, fix });
  }

  /** Reads fields up to the closer, or for the whole file up to its end. */
  message(start: number, closer: string | undefined, depth: number): TextMessage {
    if (depth > MAX_NESTING) {
      const message = `Cannot nest messages deeper than the limit of ${MAX_NESTING}`;
      throw new SyntaxFault({ offset: start, message, fix: "Close each brace that is opened" });
    }
    const fields: TextField[] = [];
    while (closer ? !this.#take(closer) : this.#token.kind !== "end") {
      if (this.#token.kind === "end") {
        const message = `Cannot find the "${closer}" that closes this message`;
        throw new SyntaxFault({ offset: start, message, fix: `Add the missing "${closer}"` });
      }
      fields.push(this.#field(closer, depth));
      if (!this.#take(";")) this.#take(",");
    }
    return { kind: "message", start, end: closer ? this.#lastEnd : this.#text.length, fields };
  }

  #field(closer: string | undefined, depth: number): TextField {
    if (this.#token.kind !== "word") {
      const fix = "Check the brackets before it, and that several values stand in [ ] and field names have no quotes";
      throw this.#expected(closer ? `a field name or "${closer}"` : "a field name", fix);
    }
    const { text: name, start } = this.#advance();
    const colon = this.#take(":");
    const valueStart = this.#token.start;
    const list = this.#take("[");
    const values: TextValue[] = [];
    if (!list) values.push(this.#value(name, depth, `Write ${name}: VALUE`));
    else if (!this.#take("]")) {
      do values.push(this.#value(name, depth, "Remove the extra comma"));
      while (this.#take(","));
      if (!this.#take("]")) throw this.#expected('"," or "]"', "Put a comma between items, and close the list with ]");
    }
    return { name, start, end: this.#lastEnd, colon, list, valueStart, values };
  }

  #value(name: string, depth: number, fix: string): TextValue {
    const { start } = this.#token;
    if (this.#take("{")) return this.message(start, "}", depth + 1);
    if (this.#take("<")) return this.message(start, ">", depth + 1);
    const negative = this.#take("-");
    const { kind } = this.#token;
    if (kind === "symbol" || kind === "end") throw this.#expected(`a value for ${name}`, fix);
    let { text } = this.#advance();
    while (kind === "string" && this.#token.kind === "string") text += this.#advance().text;
    return { kind, text: kind === "string" ? joinBytes(text) : text, negative, start, end: this.#lastEnd };
  }
}

/** Reads protobuf's text format without a schema, keeping where everything stands. Gives the first fault, if any. */
export function parseSyntax(text: string): TextMessage | Fault {
  if (text.length > MAX_CONFIG_BYTES) {
    const message = `Cannot read a config larger than the limit of ${MAX_CONFIG_BYTES / 2 ** 20} MiB`;
    return { offset: 0, message, fix: "Move bulk data out of the config, into files of the model" };
  }
  try {
    return new Parser(text).message(0, undefined, 0);
  } catch (error) {
    if (error instanceof SyntaxFault) return error.fault;
    throw error;
  }
}
