import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseProfile } from "../profile/mod.ts";
import { parseScenario } from "../scenario/mod.ts";

test.each([
  ["profile", parseProfile],
  ["scenario", parseScenario],
])("any field of a %s that is misspelt gets its right name", (kind, parse) => {
  const text = readFileSync(new URL(`testdata/version_1.${kind}.yaml`, import.meta.url), "utf8");
  const schema = readFileSync(new URL(`../../../schemas/${kind}.schema.json`, import.meta.url), "utf8");
  const keys = [...text.matchAll(/\b([a-z]\w+):/gi)].filter(([, key]) => schema.includes(`"${key}": {`));
  const unhelped = keys.flatMap(({ 1: key, index }) => {
    const line = text.slice(text.lastIndexOf("\n", index) + 1, text.indexOf("\n", index));
    // An origin is a remark, under any name.
    if (/origin:.*\{|^\s*#/.test(line)) return [];
    try {
      parse(text.slice(0, index) + key[0] + text.slice(index));
      return `${line}: ${key} passes`;
    } catch (error) {
      return error.fix === `Did you mean "${key}"?` ? [] : `${line}: ${error.message}. ${error.fix}`;
    }
  });
  expect([keys.length > 20, unhelped]).toEqual([true, []]);
});

test.each([100, 700, 5000, 40_000])("%i levels of any kind of nesting are refused as that", (depth) => {
  const indented = Array.from({ length: Math.min(depth, 2500) }, (_, n) => `${" ".repeat(n)}a:\n`).join("");
  for (const text of ["[".repeat(depth) + "]".repeat(depth), `${"- ".repeat(depth)}a`, `${indented}b: 1`]) {
    expect(() => parseProfile(text)).toThrow("it nests more than 32 deep");
  }
});
