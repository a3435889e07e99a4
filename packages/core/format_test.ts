import { expect, test } from "vitest";
import { quoted } from "./format.ts";

test("quoted shows 80 characters whole, and cuts more", () => {
  expect(quoted("a".repeat(80))).toBe(`"${"a".repeat(80)}"`);
  expect(quoted("a".repeat(81))).toBe(`"${"a".repeat(77)}..."`);
});
