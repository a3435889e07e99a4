import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, tritonsim } from "../../../tests/support/mod.ts";

const PRINTOUT = readFileSync(join(ROOT, "examples/explain/printout.txt"), "utf8");

test("explain reads a printout on standard input, as PowerShell saves it too", () => {
  const { status, stdout } = tritonsim(["explain", "-", "--json"], {
    input: Buffer.from(`\ufeff${PRINTOUT}`, "utf16le"),
  });
  expect(status).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    bottleneck: { kind: "instances", model: "postprocess", ceiling: expect.closeTo(51.9, 1) },
    nextLimit: { model: "preprocess" },
  });
});

test("explain exits with 3 when it can name no bottleneck, and says what to measure", () => {
  const { status, stdout } = tritonsim(["explain", "examples/explain/model_repository"]);
  expect(status).toBe(3);
  expect(stdout).toContain("reid (called by postprocess)");
  expect(stdout).toContain("perf_analyzer -m pipeline --concurrency-range 1:16:5 --bls-composing-models reid");
});

test("explain exits with 2 for text that is no measurement, and for an unknown model", () => {
  expect(tritonsim(["explain", "-"], { input: "hello" })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("standard input: It is not a kind of measurement"),
  });
  expect(tritonsim(["explain", "examples/explain/stats_after.json", "-m", "pipelin"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Did you mean "pipeline"?'),
  });
});
