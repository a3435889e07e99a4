import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { SHARED, sharedTest } from "../../../tests/support/mod.ts";
import { InputError } from "../errors.ts";
import { editConfig } from "./edit.ts";
import { decodeConfig, encodeConfig } from "./encoding.ts";
import { create } from "./message.ts";
import { readConfig } from "./parse.ts";
import { configText, mutated } from "./testdata/arbitraries.ts";

const set = (text, path, value) => editConfig(text, [{ path, value }]);

test.each([
  ["max_batch_size : 0x4; # why\n", "max_batch_size", "8", "max_batch_size : 8; # why\n"],
  ["name: 'm' # end", "dynamic_batching", "{}", "name: 'm' # end\ndynamic_batching {}\n"],
  ["dynamic_batching {}", "dynamic_batching.preserve_ordering", "true", "dynamic_batching { preserve_ordering: true }"],
  [
    "dynamic_batching {\r\n\tpriority_levels: 1 # x\r\n}\r\n",
    "dynamic_batching.preferred_batch_size",
    "2, 4",
    "dynamic_batching {\r\n\tpriority_levels: 1 # x\r\n\tpreferred_batch_size: [ 2, 4 ]\r\n}\r\n",
  ],
  ["input { dims: 1 dims: [2, 3] }", "input.dims", "[4]", "input { dims: [4]  }"],
  ["input { dims: 1 dims: [2, 3] }", "input.dims[2]", "-1", "input { dims: 1 dims: [2, -1] }"],
  ["instance_group [{ count: 1 }, {}]", "instance_group.count", "2", "instance_group [{ count: 2 }, { count: 2 }]"],
  [
    "instance_group {} instance_group {}",
    "instance_group[1].count",
    "2",
    "instance_group {} instance_group { count: 2 }",
  ],
  [
    "instance_group {}\n",
    "instance_group[1].kind",
    "KIND_CPU",
    "instance_group {}\ninstance_group [ { kind: KIND_CPU } ]\n",
  ],
  [
    "",
    'parameters["a.b"].string_value',
    'say "hi"',
    'parameters { key: "a.b" value { string_value: "say \\"hi\\"" } }\n',
  ],
  ["metric_tags { key: 'a' value: 'x' }", "metric_tags.a", "y", "metric_tags { key: 'a' value: \"y\" }"],
  [
    "",
    "dynamic_batching.priority_queue_policy[2].max_queue_size",
    "5",
    "dynamic_batching { priority_queue_policy { key: 2 value { max_queue_size: 5 } } }\n",
  ],
  [
    "optimization { eager_batching: t }",
    "optimization.eager_batching",
    "f # gone",
    "optimization { eager_batching: f }",
  ],
  ["# a\n  dynamic_batching {\n},\n# b\n", "dynamic_batching", undefined, "# a\n# b\n"],
  ["instance_group [\n  {}, # one\n  {}\n]", "instance_group[1]", undefined, "instance_group [\n  {} # one\n]"],
  ["metric_tags [{ key: 'a' }, { key: 'b' }]", "metric_tags.a", undefined, "metric_tags [ { key: 'b' }]"],
  ["name: 'm'", "dynamic_batching.priority_levels", undefined, "name: 'm'"],
])("editConfig on %j sets %s to %s", (before, path, value, after) => {
  expect(set(before, path, value)).toBe(after);
});

test.each([
  ["dynamic_batchng", "{}", /Unknown field "dynamic_batchng"/],
  ["max_batch_size", "many", /whole number/],
  ["max_batch_size", "8 name: 'x'", /name/],
  ["max_batch_size", "8 max_batch_size: 9", /twice/],
  ["max_batch_size.x", "1", /single value/],
  ["instance_group[2].count", "1", /list has 0 items/],
  ["instance_group..count", "1", /field path/],
  ["__proto__.x", "1", /Unknown field/],
])("editConfig refuses %s=%s", (path, value, message) => {
  expect(() => set("", path, value)).toThrow(message);
});

/** Makes the edits that a plan makes, and checks that they mean what they should and that nothing else moved. */
function expectCleanEdits(text) {
  const { config } = readConfig(text);
  const edits = [
    { path: "max_batch_size", value: "77" },
    { path: "instance_group.count", value: "33" },
  ];
  const groups = config.instance_group.length > 0 ? config.instance_group : [create("InstanceGroup")];
  const expected = { ...config, max_batch_size: 77, instance_group: groups.map((group) => ({ ...group, count: 33 })) };
  if (!config.sequence_batching && !config.ensemble_scheduling) {
    edits.push({ path: "dynamic_batching.max_queue_delay_microseconds", value: "55" });
    expected.dynamic_batching = create("DynamicBatching", {
      ...config.dynamic_batching,
      max_queue_delay_microseconds: 55,
    });
  }
  const edited = editConfig(text, edits);
  expect(readConfig(edited)).toEqual({ config: expected, faults: [], understood: true });
  // With the three numbers masked, the old text must remain, in order, and only those fields may have been added.
  const masked = (all) =>
    all.replace(/\b((?:max_batch_size|count|max_queue_delay_microseconds)\s*:(?:\s|#.*)*)-?\w+/g, "$1_");
  const [old, fresh] = [masked(text), masked(edited)].map((all) => all.match(/\w+|[^\w]/g) ?? []);
  let kept = 0;
  const added = fresh.filter((token) => token !== old[kept] || !++kept);
  expect(kept).toBe(old.length);
  expect(added.join(" ")).toMatch(
    /^(?:[\s:_[\]{}]|max_batch_size|count|instance_group|dynamic_batching|max_queue_delay_microseconds)*$/,
  );
  return edited;
}

test("editConfig changes only what it is asked to, in generated configs", () => {
  fc.assert(
    fc.property(configText, (text) => void expectCleanEdits(text)),
    { numRuns: 300 },
  );
});

test("editConfig removes a field or an item and leaves the rest, in generated configs", () => {
  fc.assert(
    fc.property(configText, fc.constantFrom("input", "output", "instance_group"), fc.nat(2), (text, list, index) => {
      const { config } = readConfig(text);
      const read = (path) => readConfig(set(text, path));
      expect(read(`${list}[${index}]`)).toEqual({
        config: { ...config, [list]: config[list].toSpliced(index, 1) },
        faults: [],
        understood: true,
      });
      expect(read(list)).toEqual({ config: { ...config, [list]: [] }, faults: [], understood: true });
    }),
    { numRuns: 500 },
  );
});

test("editConfig gives a text or an InputError for damaged configs, paths and values", () => {
  const maybe = (text) => fc.oneof(text, mutated(text));
  const path = maybe(fc.constantFrom("instance_group[0].gpus", "parameters.a.string_value", "input.reshape", "name"));
  fc.assert(
    fc.property(
      maybe(configText),
      path,
      fc.option(maybe(fc.constantFrom("[1]", "{ shape: 1 }", "'a'")), { nil: undefined }),
      (...given) => {
        try {
          const edited = set(...given);
          return (
            readConfig(given[0]).faults.length > 0 ||
            readConfig(edited).faults.every(({ kind }) => kind === "tolerated")
          );
        } catch (error) {
          return error instanceof InputError;
        }
      },
    ),
    { numRuns: 1000 },
  );
});

sharedTest("every real config that parses survives an edit, with all its other bytes", () => {
  const root = join(SHARED, "corpus");
  const files = readdirSync(root, { recursive: true }).filter((path) => path.endsWith(".pbtxt"));
  const texts = files.map((path) => {
    const bytes = readFileSync(join(root, path));
    expect(bytes.equals(encodeConfig(decodeConfig(bytes)))).toBe(true);
    return decodeConfig(bytes);
  });
  expect(texts.filter((text) => readConfig(text).faults.length === 0).map(expectCleanEdits)).toHaveLength(197);
});
