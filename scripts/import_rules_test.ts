import { expect, test } from "vitest";
import { importFaults } from "./import_rules.ts";

const faults = (files) =>
  importFaults(new Map(Object.entries(files).map(([path, text]) => [`packages/${path}`, text])));

test.each([
  ["core may not import", { "core/a.ts": 'import type { A } from "@tritonsim/simulator";' }],
  ["simulator may not import", { "simulator/a.ts": 'const e2e = await import("@tritonsim/e2e");' }],
  ["must go through @tritonsim/core", { "cli/a.ts": 'import {\n  a,\n} from "../core/errors.ts";' }],
  ["triton may not import", { "triton/a.ts": 'import { a } from "@tritonsim/simulator";' }],
  ["must go through packages/cli/b/mod.ts", { "cli/a/a.ts": 'import type { B } from "../b/c/mod.ts";' }],
  ["runs against the simulator's order", { "simulator/server/a.ts": 'import type { A } from "../workload/mod.ts";' }],
  ["must end in .ts", { "cli/a.ts": 'export * from "./b";' }],
  ["is test code", { "cli/a.ts": 'import { a } from "./testdata/a.ts";' }],
  ["pure code uses Math.random", { "simulator/a.ts": "const a = Math.random();" }],
  ["it is in a cycle", { "cli/a.ts": 'import "./b.ts";', "cli/b.ts": 'import { a } from "./a.ts";' }],
  [
    'pure code imports "node:fs"',
    { "simulator/a.ts": 'import "@tritonsim/core/files";', "core/files/mod.ts": 'import "node:fs";' },
  ],
  [
    'loads "sharp"',
    { "cli/simulate/mod.ts": 'import "@tritonsim/core/image";', "core/image/mod.ts": 'import "sharp";' },
  ],
])("importFaults() finds: %s", (fault, files) => {
  expect(faults(files)[0]).toContain(fault);
});

test("importFaults() allows types in a cycle, lazy loading and imports in comments", () => {
  const files = {
    "simulator/a.ts": '/**\n * import "node:assert";\n */\nimport type { B } from "./b.ts";',
    "simulator/b.ts": 'import { a } from "./a.ts";\nimport "@tritonsim/core";',
    "cli/main.ts": 'await import("sharp");',
  };
  expect(faults(files)).toEqual([]);
});
