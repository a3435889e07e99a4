import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SHARED, scratch, sharedTest, tritonsim } from "../../../tests/support/mod.ts";

const CSV = "Concurrency,Inferences/Second,p95 latency\n1,80,13000\n4,83,50000\n";

test("calibrate turns a lone CSV file into a profile that simulate reads, and says what it assumed", () => {
  const cwd = scratch({ "perf.csv": CSV, "models/net/config.pbtxt": 'backend: "onnxruntime" max_batch_size: 1' });
  const { status, stdout } = tritonsim(["calibrate", "perf.csv", "-m", "net", "-o", "p.yaml", "--html", "p.html"], {
    cwd,
  });
  expect(status).toBe(0);
  expect(stdout).toContain("has no model_repository beside it");
  expect(readFileSync(join(cwd, "p.html"), "utf8")).toMatch(
    /is off by a median of .*has no model_repository beside it/,
  );
  const simulated = tritonsim(["simulate", "models", "--profile", "p.yaml", "--concurrency-range", "4", "--json"], {
    cwd,
  });
  expect(JSON.parse(simulated.stdout).points[0].throughput / 83).toBeCloseTo(1, 1);
});

test("calibrate finds a BLS callee from a repository and two readings of the statistics", () => {
  const files = ["model_repository", "stats_before.json", "stats_after.json"].map((name) => `examples/explain/${name}`);
  const { stdout } = tritonsim(["calibrate", ...files, "-o", join(scratch(), "p.json"), "--json"]);
  expect(JSON.parse(stdout).profile.models.postprocess.calls).toEqual([{ model: "reid", rate: 1, rows: 6 }]);
});

test.each([
  [["perf.csv", "-o", "p.yaml"], "Name it with -m"],
  [["absent", "-m", "net", "-o", "p.yaml"], "no such file"],
  [["perf.csv", "-m", "net", "-o", "absent/p.yaml"], "Cannot write it"],
])("calibrate %j is refused, and an old profile stays", (args, message) => {
  const cwd = scratch({ "perf.csv": CSV });
  writeFileSync(join(cwd, "p.yaml"), "version: 1");
  const { status, stderr } = tritonsim(["calibrate", ...args], { cwd });
  expect([status, readFileSync(join(cwd, "p.yaml"), "utf8"), existsSync(join(cwd, "absent"))]).toEqual([
    2,
    "version: 1",
    false,
  ]);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain("Fitting");
});

sharedTest("calibrate reproduces two runs of a real Triton whose Python model calls another", () => {
  const runs = ["run1", "run2"].map((run) => join(SHARED, "truth/sweeps/bls/calibrate", run));
  const { stdout } = tritonsim(["calibrate", ...runs, "--host-cores", "2", "-o", join(scratch(), "p.yaml"), "--json"]);
  const { fit, profile } = JSON.parse(stdout);
  expect(fit.throughputError).toBeLessThan(0.02);
  expect(profile.models.router.calls).toEqual([{ model: "callee", rate: 1, rows: 3 }]);
});
