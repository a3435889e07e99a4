import { expect, test } from "vitest";
import { scratch, tritonsim } from "../../../tests/support/mod.ts";

const SLOW = 'backend: "identity"\nmax_batch_size: 8\ndynamic_batching { max_queue_delay_microseconds: 50000 }\n';
const ODD_NAME = "a,b:c%\n::error::x";

function check(configs, ...args) {
  const files = Object.entries(configs).flatMap(([name, text]) => [
    [`r/${name}/config.pbtxt`, text],
    [`r/${name}/1/`, ""],
  ]);
  return tritonsim(["check", "r", ...args], { cwd: scratch(Object.fromEntries(files)) });
}

test("check exits with 0 on a warning, and with 1 under --strict", () => {
  expect(check({ m: SLOW }, "--strict")).toEqual({ status: 0, stdout: "Checked 1 model: no problems\n", stderr: "" });
  const warned = check({ m: SLOW }, "--slo-ms", "100");
  expect(warned).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^r\/m\/config.pbtxt:3:20: warning: .*\[queue-delay-budget\]/),
  });
  expect(check({ m: SLOW }, "--slo-ms", "100", "--strict")).toEqual({ ...warned, status: 1 });
});

test("check --json gives each config as written, and each problem with its place", () => {
  const { status, stdout } = check({ bad: "\n{", m: SLOW.replace("8", "$" + "{most}") }, "--json", "--var", "most=4");
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    ok: false,
    models: [
      { name: "bad", config: null },
      { name: "m", config: { name: "", max_batch_size: 4, instance_group: [] } },
    ],
    problems: [{ severity: "error", rule: "config-syntax", file: "r/bad/config.pbtxt", line: 2, column: 1 }],
  });
});

test("a folder's name stays text in annotations and in SARIF", () => {
  const configs = { [ODD_NAME]: 'backend: "identity"\nname: "{0}[x](1)"' };
  const lines = check(configs, "--format", "github").stdout.trimEnd().split("\n");
  expect(lines).toEqual([
    expect.stringMatching(
      /^::error file=r\/a%2Cb%3Ac%25%0A%3A%3Aerror%3A%3Ax\/config.pbtxt,line=2,col=1,title=model-layout::The name .*%0ARename/,
    ),
    expect.stringMatching(/^Checked 1 model: 1 error/),
  ]);
  const [{ tool, results }] = JSON.parse(check(configs, "--format", "sarif").stdout).runs;
  const artifactLocation = { uri: `r/${encodeURIComponent(ODD_NAME)}/config.pbtxt` };
  expect(results).toMatchObject([
    {
      ruleId: "model-layout",
      level: "error",
      locations: [{ physicalLocation: { artifactLocation, region: { startLine: 2 } } }],
    },
  ]);
  expect(results[0].message.text).toContain("{{0}}\\[x\\](1)");
  expect(tool.driver.rules.map(({ id }) => id)).toContain("model-layout");
});

test.each([
  [["absent"], /absent: Cannot read it/],
  [["--ignore", "batching-of"], /Did you mean "batching-off"/],
  [["--engine-max-batch", "n=4"], /Cannot find the model "n"/],
  [["--rate-limit-resource", "r"], /name:count/],
])("check exits with 2 for %j", (args, message) => {
  expect(check({ m: SLOW }, ...args)).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(message) });
});
