import { parseRepository } from "@tritonsim/core";
import { expect, test } from "vitest";
import { configChanges, describeChange } from "./config_changes.ts";

const between = (expected, served) =>
  configChanges(parseRepository({ m: expected }), parseRepository([{ name: "m", text: served, autoComplete: false }]));
const described = (expected, served) => between(expected, served).map(describeChange);
const PYTHON = 'backend: "python"\nmax_batch_size: 8\n';

test("a change is named with its line", () => {
  const config = (delay) => `${PYTHON}dynamic_batching {\n  max_queue_delay_microseconds: ${delay}\n}`;
  expect(between(config(2000), config(200_000))).toMatchObject([
    { field: "dynamic_batching.max_queue_delay_microseconds", expected: "2000", served: "200000", place: { line: 4 } },
  ]);
});

test.each([
  ["dynamic_batching { }", "", "m.dynamic_batching is none, not { ... }"],
  ["", "instance_group { count: 3 }", "m.instance_group[0].count is 3, not 1"],
  [
    "instance_group { kind: KIND_GPU }",
    "instance_group { kind: KIND_CPU }",
    'm.instance_group[0].kind is "KIND_CPU", not "KIND_GPU"',
  ],
  ["instance_group { }", "instance_group [{ }, { }]", "m.instance_group[1] is { ... }, not none"],
  ["", 'parameters { key: "__proto__" value { string_value: "4" } }', "m.parameters.__proto__ is { ... }, not none"],
])("%s against %s", (expected, served, change) => {
  expect(described(PYTHON + expected, PYTHON + served)).toEqual([change]);
});

test("a preferred size that only follows the max batch size is not a change of its own", () => {
  const config = `${PYTHON}dynamic_batching { }`;
  expect(described(config, config.replace("8", "4"))).toEqual(["m.max_batch_size is 4, not 8"]);
});

test.each([
  [PYTHON, `${PYTHON}instance_group { name: "m_0" count: 1 kind: KIND_GPU gpus: [0, 1] }`],
  [
    'backend: "onnxruntime"',
    'backend: "onnxruntime" max_batch_size: 4 dynamic_batching { } instance_group { count: 2 kind: KIND_CPU }',
  ],
  [
    'platform: "tensorrt_plan" max_batch_size: 8',
    'backend: "tensorrt" max_batch_size: 8 dynamic_batching { preferred_batch_size: 8 }',
  ],
])("what the server fills in for %s is no change", (expected, served) => {
  expect(described(expected, served)).toEqual([]);
});
