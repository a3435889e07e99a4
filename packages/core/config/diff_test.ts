import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratch, testIf } from "../../../tests/support/mod.ts";
import { unifiedDiff } from "./diff.ts";

test("unifiedDiff shows each change with three lines around it", () => {
  const before = [..."abcdefghijk"].map((line) => `${line}\n`).join("");
  expect(unifiedDiff("f", before, before)).toBe("");
  expect(unifiedDiff("f", before, `${before.replace("a", "A")}l`)).toBe(
    "--- f\n+++ f\n@@ -1,4 +1,4 @@\n-a\n+A\n b\n c\n d\n@@ -9,3 +9,4 @@\n i\n j\n k\n+l\n\\ No newline at end of file\n",
  );
});

test("unifiedDiff shows a changed stretch whole once it has more than 4,000,000 pairs of lines", () => {
  const keptLines = (count) => {
    const between = (end) => `${end}\n${"same\n".repeat(count - 2)}${end}\n`;
    return unifiedDiff("f", between("a"), between("b")).match(/^ same$/gm)?.length ?? 0;
  };
  // The table of pairs has a row and a column more than there are lines.
  expect([1999, 2000].map(keptLines)).toEqual([6, 0]);
});

testIf(spawnSync("git", ["--version"]).status === 0, "git is not installed")(
  "git applies what unifiedDiff writes",
  () => {
    const lines = fc.array(fc.constantFrom("a\n", "a\n", "a\n", "b\r\n", "\n", "-c"), {
      minLength: 1,
      maxLength: 30,
      size: "max",
    });
    const pairs = fc
      .sample(fc.tuple(lines, lines), 100)
      .map((pair, index) => [`m ${index}`, ...pair.map((all) => all.join(""))]);
    const cwd = scratch(Object.fromEntries(pairs));
    const input = pairs.map((pair) => unifiedDiff(...pair)).join("");
    expect(spawnSync("git", ["apply", "-p0", "--whitespace=nowarn"], { cwd, input, encoding: "utf8" }).stderr).toBe("");
    for (const [name, , after] of pairs) expect(readFileSync(join(cwd, name), "utf8")).toBe(after);
  },
);
