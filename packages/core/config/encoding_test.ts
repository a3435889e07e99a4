import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeConfig, encodeConfig } from "./encoding.ts";

test("encodeConfig gives back the bytes that decodeConfig read, whatever they are", () => {
  const chunk = fc.oneof(
    fc.uint8Array({ maxLength: 4 }),
    fc.string({ unit: "binary" }).map((text) => Buffer.from(text)),
  );
  fc.assert(
    fc.property(fc.array(chunk), (chunks) => {
      const bytes = new Uint8Array(Buffer.concat(chunks));
      expect(encodeConfig(decodeConfig(bytes))).toEqual(bytes);
    }),
    { numRuns: 1000 },
  );
});

test("decodeConfig keeps a byte-order mark, and reads the UTF-8 around a stray byte", () => {
  expect(decodeConfig(Uint8Array.of(0xef, 0xbb, 0xbf, 0xc3, 0xa9, 0xe9, 0x41))).toBe("\ufeffé\udce9A");
});
