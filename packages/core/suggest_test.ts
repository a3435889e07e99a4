import { expect, test } from "vitest";
import { suggestName } from "./suggest.ts";

test("suggestName() offers the nearest name, or the list when none is near", () => {
  expect(suggestName("rt_detr", ["reid", "rt-detr"])).toBe('Did you mean "rt-detr"?');
  expect(suggestName("yolo", ["reid", "rt-detr"])).toBe("Use one of: reid, rt-detr");
});

test("suggestName() matches names of up to 200 characters, and lists up to 12", () => {
  const forLength = (length) => suggestName("a".repeat(length), [`${"a".repeat(length)}b`]);
  expect([200, 201].map(forLength)).toEqual([expect.stringMatching(/^Did you/), expect.stringMatching(/^Use one/)]);
  expect(suggestName("unknown", "abcdefghijkl")).toMatch(/k, l$/);
  expect(suggestName("unknown", "abcdefghijklm")).toMatch(/k, l, \.\.\.$/);
});
