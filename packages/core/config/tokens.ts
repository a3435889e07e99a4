import { quoted } from "../format.ts";
import { decodeConfig, encodeConfig, strayByte } from "./encoding.ts";
import { SyntaxFault } from "./fault.ts";
import { PLACEHOLDER } from "./placeholders.ts";

/** One token of protobuf's text format. A string's `text` is its value, with the escapes worked out. */
export interface Token {
  kind: "word" | "integer" | "float" | "string" | "placeholder" | "symbol" | "end";
  text: string;
  start: number;
  end: number;
}

const SPACE = /[ \t\n\r\v\f]+|#[^\n\0]*/y;
const PATTERNS = [
  ["word", /[A-Za-z_]\w*/y],
  ["integer", /(?:0[xX][\da-fA-F]+|0[0-7]*|[1-9]\d*)(?![\w.])/y],
  ["float", /(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?[fF]?(?![\w.])/y],
  ["symbol", /[-:,;{}<>[\]]/y],
  ["placeholder", new RegExp(PLACEHOLDER.source, "y")],
] as const;
const ESCAPE = /\\(?:([0-7]{1,3})|x([\da-fA-F]{1,2})|u([\da-fA-F]{4})|U(00[01][\da-fA-F]{5})|([abfnrtv\\?'"]))/y;
const CONTROLS = new Map(Object.entries({ a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" }));

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

function unescaped([whole, octal, hex, short, long, letter = ""]: RegExpExecArray): string {
  if (octal) return strayByte(Number.parseInt(octal, 8) & 0xff);
  if (hex) return strayByte(Number.parseInt(hex, 16));
  const code = Number.parseInt(short ?? long ?? "", 16);
  if (Number.isNaN(code)) return CONTROLS.get(letter) ?? letter;
  return code > 0x10ffff ? whole : String.fromCodePoint(code);
}

function readString(text: string, start: number): Token {
  let value = "";
  for (let at = start + 1; ; ) {
    const character = text[at];
    if (character === text[start]) return { kind: "string", text: value, start, end: at + 1 };
    if (character === undefined || character === "\n" || character === "\0") {
      const fix = "Close the quote on the same line; strings that follow each other are joined";
      throw new SyntaxFault({ offset: start, message: "Cannot find the end of this string", fix });
    }
    const sequence = character === "\\" ? matchAt(ESCAPE, text, at) : undefined;
    if (sequence === null) {
      const message = `Cannot read the escape ${text.slice(at, at + 2).trim()}`;
      throw new SyntaxFault({ offset: at, message, fix: "Write \\\\ for a backslash" });
    }
    value += sequence ? unescaped(sequence) : character;
    at += sequence ? sequence[0].length : 1;
  }
}

/** Joins the bytes that a string's escapes spell, such as \303\251, into characters. */
export function joinBytes(value: string): string {
  return /[\udc80-\udcff]/u.test(value) ? decodeConfig(encodeConfig(value)) : value;
}

function explainStray(rest: string): [what: string, fix: string] {
  const code = rest.codePointAt(0) ?? 0;
  const name = `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
  const number = /^\.?\d[\w.]*/.exec(rest)?.[0];
  if (number) return [`the number ${quoted(number)}`, "Write digits alone, with no unit and no leading zero"];
  if (/^\/[/*]/.test(rest)) return [`the comment mark ${rest.slice(0, 2)}`, "Start a comment with #"];
  if (rest.startsWith("=")) return ['"="', 'Write ":" between a field and its value'];
  if (/^[‘’“”]/.test(rest)) return [`the curly quote ${rest[0]}`, 'Use a straight quote: "'];
  if (/^(\udcff\udcfe|\udcfe\udcff|\0)/.test(rest)) return ["UTF-16 or binary data", "Save the file as UTF-8"];
  if (/^\s/.test(rest)) return [`the invisible character ${name}`, "Replace it with a plain space"];
  const shown = code > 0x20 && code < 0x7f ? quoted(rest[0] ?? "") : `the character ${name}`;
  return [shown, "Remove it, or put it inside quotes or a # comment"];
}

/** The first token at or after an offset. Whitespace and comments are passed over. */
export function nextToken(text: string, offset: number): Token {
  let start = offset;
  for (SPACE.lastIndex = start; SPACE.test(text); ) start = SPACE.lastIndex;
  if (start >= text.length) return { kind: "end", text: "", start, end: start };
  if (text[start] === '"' || text[start] === "'") return readString(text, start);
  for (const [kind, pattern] of PATTERNS) {
    const match = matchAt(pattern, text, start);
    if (match) return { kind, text: match[0], start, end: pattern.lastIndex };
  }
  const [what, fix] = explainStray(text.slice(start, start + 100));
  throw new SyntaxFault({ offset: start, message: `Cannot read ${what}`, fix });
}
