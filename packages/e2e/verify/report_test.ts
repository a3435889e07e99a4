import { expect, test } from "vitest";
import { formatJunit, formatSummary } from "./report.ts";

const point = (load, verdict, reason) => ({
  ...{ load, verdict, reason },
  throughput: { predicted: 100, measured: 77, error: -0.23, spread: 0.02 },
});
const points = [
  point("1 camera", "ok"),
  point("2 cameras", "noisy", "Unsettled"),
  point("3 cameras", "regression", "Slower"),
];
const verification = (name) => [{ name, verdict: "regression", points, changes: [] }];

test("JUnit has a failure for a refuted level, a skip for a noisy one, and an error for an early end", () => {
  const junit = formatJunit(verification("night"), "The server died");
  expect(junit).toContain('<testsuite name="night" tests="3" failures="1" errors="0" skipped="1">');
  expect(junit).toMatch(
    /name="1 camera">\s*<system-out>Items per second: predicted 100, measured 77.0 ±2%, error -23.0%/,
  );
  expect(junit).toMatch(/name="2 cameras">\s*<skipped message="Unsettled"\/>/);
  expect(junit).toMatch(/name="3 cameras">\s*<failure type="regression" message="Slower"\/>/);
  expect(junit).toContain('<error message="The server died"/>');
});

test("the summary has the verdict, a row for each level, and the reasons", () => {
  const lines = formatSummary(verification("night")).split("\n");
  expect(lines[0]).toBe("### Refuted: the server is slower than its profile");
  expect(lines).toContain("| night | 3 cameras | 100 | 77.0 ±2% | -23.0% | - | - | - | regression |");
  expect(lines).toContain("- night, 3 cameras: Slower");
});

test("a name stays text", () => {
  const hostile = verification('"><img src=x>|[a](b)\n# \0');
  expect(formatJunit(hostile)).toContain('<testsuite name="&#34;&#62;&#60;img src=x&#62;|[a](b)&#10;#  "');
  expect(formatSummary(hostile)).toContain('| "&#62;&#60;img src=x&#62;&#124;&#91;a&#93;(b)&#10;#   | 1 camera |');
});
