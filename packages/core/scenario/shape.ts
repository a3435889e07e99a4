import type { RequestKind } from "./scenario.ts";

/** Reads a shape such as `640x480x3`, or gives nothing if the text is not one. */
export function parseShape(text: string): RequestKind["shape"] {
  if (text === "varying") return text;
  const sizes = text.replace(/^[[(]|[\])]$/g, "").split(/[x×*,]/i);
  return sizes.every((size) => /^\s*\d{1,9}\s*$/.test(size)) ? sizes.map(Number) : undefined;
}
