import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch, tritonsim } from "../../../tests/support/mod.ts";
import { readSetups } from "./setups.ts";

const config = (us) =>
  `backend: "python"\nmax_batch_size: 8\ndynamic_batching { max_queue_delay_microseconds: ${us} }\n`;

function project() {
  return scratch({
    "base/net/config.pbtxt": config(2000),
    "::head,1/net/config.pbtxt": config(200_000),
    "gate.yaml": "version: 1\nname: gate\nrepository: base\ncosts: { net: 10 }\nrequestRate: 20\nslo: { p99Ms: 100 }\n",
  });
}

test("compare --format github fails a queue delay raised from 2 to 200 ms at its line, and passes no change", () => {
  const cwd = project();
  const gate = (head) =>
    tritonsim(["compare", "base", head, "--scenario", "gate.yaml", "--format", "github", "--html", "a.html"], { cwd });
  const commands = ({ stdout }) => stdout.split("\n").filter((line) => line.trimStart().startsWith("::"));
  const failed = gate("::head,1");
  expect(failed.status).toBe(1);
  expect(commands(failed)).toEqual([
    expect.stringMatching(/^::error file=%3A%3Ahead%2C1\/net\/config.pbtxt,line=3,col=20,.*from 2000 to 200000%0A/),
  ]);
  expect(readFileSync(join(cwd, "a.html"), "utf8")).toContain("The gate is failed");
  const passed = gate("base");
  expect([passed.status, commands(passed)]).toEqual([0, []]);
}, 60_000);

test("compare gives every set-up the scenario on standard input", () => {
  const cwd = project();
  const args = ["compare", "base", "::head,1", "--variant", "net.instance_group.count=2", "--scenario", "-", "--json"];
  const { stdout } = tritonsim(args, { cwd, input: readFileSync(join(cwd, "gate.yaml")) });
  expect(JSON.parse(stdout).setups.map(({ failures }) => failures.length > 0)).toEqual([false, false, true, true]);
}, 60_000);

test("readSetups refuses a --scenario that no set-up would use", () => {
  const gate = join(project(), "gate.yaml");
  expect(() => readSetups([gate, gate], { scenario: gate })).toThrow(/Cannot use --scenario/);
});

test("compare refuses one set-up with no gate", () => {
  const { status, stderr } = tritonsim(["compare", "base", "--cost", "net=1"], { cwd: project() });
  expect([status, stderr]).toEqual([2, expect.stringContaining("Cannot compare one set-up")]);
}, 60_000);

test("readSetups crosses sources, layouts and variants, and takes a lone --set as the question", () => {
  const root = project();
  const [base, gate] = [join(root, "base"), join(root, "gate.yaml")];
  const read = (sources, flags) => readSetups(sources, flags).map(({ label, settings }) => [label, settings.length]);
  expect(read([base, gate], { set: ["net.max_batch_size=4"] })).toEqual([
    [base, 1],
    ["gate", 1],
  ]);
  expect(read([base], { set: ["net.max_batch_size=4"] })).toEqual([
    ["as it is", 0],
    ["net.max_batch_size=4", 1],
  ]);
  expect(read([base], { model: ["a", "b"], variant: ['net.name="x;y"; net.max_batch_size=4'] })).toEqual([
    ["a", 0],
    ['a, net.name="x;y"; net.max_batch_size=4', 2],
    ["b", 0],
    ['b, net.name="x;y"; net.max_batch_size=4', 2],
  ]);
});

test("a refused set-up fails the gate beside a sound one, and is bad input where all are refused", () => {
  const cwd = scratch({ "good/net/config.pbtxt": config(1), "bad/net/config.pbtxt": "max_batch_sise: 8" });
  const status = (...sources) =>
    tritonsim(["compare", ...sources, "--cost", "net=5", "--slo", "p99=99"], { cwd }).status;
  expect([status("good", "bad"), status("bad", "bad"), status("bad")]).toEqual([1, 2, 2]);
});
