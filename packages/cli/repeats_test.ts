import { expect, test } from "vitest";
import { scratch, tritonsim } from "../../tests/support/mod.ts";

function simulate(flags, files = {}) {
  const cwd = scratch({ "models/net/config.pbtxt": 'backend: "python" max_batch_size: 8', ...files });
  return tritonsim(["simulate", "models", "--cost", "net=5", ...flags.split(" ")], { cwd });
}

test.each([
  ["--concurrency-range 2 --concurrency-range 4", ["--concurrency-range 2"]],
  ["-b 2 -b 2 --cost net=7", ["--cost net=5"]],
  [
    "--set net.max_batch_size=2 --set net.dynamic_batching={} --set net.max_batch_size=4",
    ["--set net.max_batch_size=2"],
  ],
  ["--slo p99=100 --slo p50=90 --slo p99=200", ["--slo p99=200"]],
])("of %s, these have no effect: %j", (flags, lost) => {
  const { status, stderr } = simulate(flags);
  expect([status, stderr.match(/--\S+ \S+(?= has no effect)/g)]).toEqual([0, lost]);
});

test("repeated limits all hold", () => {
  expect(simulate("--slo p99=1 --slo p99=100,p50=100").status).toBe(1);
});

test("slips in a scenario, its arrivals and its profile are warned of", () => {
  const { stderr } = simulate("--scenario s.yaml", {
    "s.yaml": "version: 1\narrivals: a.csv\nprofile: p.yaml\nslo: { maxDropped: 1 }",
    "a.csv": "arrival_ms,batch\n0,2\n",
    "p.yaml": "version: 1\nmodels: { nett: { infer: 3 } }",
  });
  expect(stderr).toMatch(/For 1%, write 0.01\n.*Did you mean "batch_size"\?\n.*has "nett"/);
});

test("a list that is printed in slices is laid out like the rest of the JSON", () => {
  const arrivals = Array.from({ length: 4001 }, (_, n) => 10 * n);
  const { stdout } = simulate("--arrivals a.csv --json", { "a.csv": `arrival_ms\n${arrivals.join("\n")}` });
  const result = JSON.parse(stdout);
  expect(result.points[0].requests.map(({ endMs }) => endMs - 5)).toEqual(arrivals);
  expect(stdout === `${JSON.stringify(result, null, 2)}\n`).toBe(true);
});
