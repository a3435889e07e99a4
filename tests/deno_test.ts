import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { readProfile, readRepository } from "../lib/files.ts";
import { parseRepository, simulate } from "../lib/mod.ts";
import { onPath, ROOT, scratch, testIf } from "./support/mod.ts";

const denoTest = testIf(onPath("deno") !== undefined, "deno is not on the PATH");

/** Runtimes may round `Math.exp` and `Math.log` differently in the last bit. */
const rounded = (json) =>
  JSON.parse(json, (_, value) => (typeof value === "number" ? Number(value.toPrecision(6)) : value));

const FORMS = [
  ["the package", "dist/mod.js", "dist/mod.js"],
  ["the TypeScript source", "packages/core/mod.ts", "packages/simulator/mod.ts"],
];

for (const [form, core, simulator] of FORMS) {
  denoTest(`Deno runs ${form} with no permissions, and predicts what Node does`, () => {
    const { sources } = readRepository(join(ROOT, "model_repository"));
    const profile = readProfile(join(ROOT, "examples/case_study.profile.yaml"));
    const scenario = { model: "ensemble_python", concurrency: 8 };
    const input = `
      import { parseRepository } from "./${core}";
      import { simulate } from "./${simulator}";
      const [sources, profile, scenario] = ${JSON.stringify([sources, profile, scenario])};
      console.log(JSON.stringify(simulate(parseRepository(sources), profile, scenario)));`;
    const { stdout, stderr } = spawnSync("deno", ["run", "--no-lock", "--no-remote", "-"], {
      cwd: ROOT,
      input,
      encoding: "utf8",
      env: { PATH: process.env.PATH, DENO_DIR: scratch(), DENO_NO_UPDATE_CHECK: "1" },
    });
    expect(stderr).toBe("");
    expect(rounded(stdout)).toEqual(rounded(JSON.stringify(simulate(parseRepository(sources), profile, scenario))));
  });
}
