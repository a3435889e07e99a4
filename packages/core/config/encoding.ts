// biome-ignore-all lint/suspicious/noControlCharactersInRegex: the pattern matches bytes
const WELL_FORMED_OR_STRAY =
  /((?:[\x00-\x7f]|[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}){1,4096})|[\x80-\xff]/g;
const STRAY_BASE = 0xdc00;

/**
 * Turns a config file's bytes into text and loses nothing: a byte-order mark stays, and a byte that is not UTF-8 becomes
 * a lone surrogate, which {@link encodeConfig} turns back.
 */
export function decodeConfig(bytes: Uint8Array): string {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const text = decoder.decode(bytes);
  if (!text.includes("\ufffd")) return text;
  return Array.from(bytes, (byte) => String.fromCharCode(byte))
    .join("")
    .replace(WELL_FORMED_OR_STRAY, (stray, run: string | undefined, at: number) =>
      run ? decoder.decode(bytes.subarray(at, at + run.length)) : strayByte(stray.charCodeAt(0)),
    );
}

/** The character that stands for one raw byte. */
export function strayByte(byte: number): string {
  return String.fromCharCode(byte < 0x80 ? byte : STRAY_BASE + byte);
}

/** The bytes to write for a config's text: the inverse of {@link decodeConfig}. */
export function encodeConfig(text: string): Uint8Array {
  const encoder = new TextEncoder();
  const bytes = new Uint8Array(3 * text.length);
  let length = 0;
  text.split(/([\udc80-\udcff])/u).forEach((part, index) => {
    if (index % 2 === 1) bytes[length++] = part.charCodeAt(0) - STRAY_BASE;
    else length += encoder.encodeInto(part, bytes.subarray(length)).written;
  });
  return bytes.slice(0, length);
}
