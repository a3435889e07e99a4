import { toJson } from "@bufbuild/protobuf";
import { fromText, toText } from "@bufbuild/protobuf/txtpb";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createSchemaRegistry } from "../descriptor/mod.ts";
import { positionsIn } from "./fault.ts";
import { formatConfig } from "./format.ts";
import { fromConfigJson, toConfigJson } from "./json.ts";
import { MAX_FAULTS, MAX_ITEMS, readConfig } from "./parse.ts";
import { CONFIG_SCHEMA } from "./schema.ts";
import { MAX_CONFIG_BYTES, MAX_NESTING } from "./syntax.ts";
import { configText, mutated } from "./testdata/arbitraries.ts";

const descriptor = createSchemaRegistry(CONFIG_SCHEMA).getMessage("inference.ModelConfig");
const reference = (text) => fromConfigJson(toJson(descriptor, fromText(descriptor, text)));
const faultsOf = (text) =>
  readConfig(text).faults.map(({ offset, message, fix }) => ({ ...positionsIn(text)(offset), message, fix }));

test("readConfig agrees with @bufbuild/protobuf on generated configs, and on that library's own printing of them", () => {
  fc.assert(
    fc.property(configText, (text) => {
      const { config, faults } = readConfig(text);
      expect(faults).toEqual([]);
      expect(config).toEqual(reference(text));
      expect(readConfig(toText(descriptor, fromText(descriptor, text))).config).toEqual(config);
    }),
    { numRuns: 500 },
  );
});

test("formatConfig and toConfigJson lose nothing", () => {
  fc.assert(
    fc.property(configText, (text) => {
      const { config } = readConfig(text);
      expect(readConfig(formatConfig(config))).toEqual({ config, faults: [], understood: true });
      expect(fromConfigJson(JSON.parse(JSON.stringify(toConfigJson(config))))).toEqual(config);
    }),
    { numRuns: 200 },
  );
});

test("readConfig gives a config or faults within the text, however the text is damaged", () => {
  let refused = 0;
  fc.assert(
    fc.property(mutated(configText), (text) => {
      const { faults } = readConfig(text);
      refused += Math.sign(faults.length);
      expect(
        faults.filter(({ offset, message, fix }) => !(offset >= 0 && offset <= text.length && message && fix)),
      ).toEqual([]);
    }),
    { numRuns: 2000 },
  );
  expect(refused).toBeGreaterThan(500);
});

test("readConfig reports all the faults of a file, each where it stands and with what was meant", () => {
  const text = 'max_batch_sise: 8\r\ninput {\r\n  data_type: fp32\r\n  dims: "3"\r\n  count: 2\r\n}\r\nbackend: python';
  expect(faultsOf(text)).toMatchObject([
    { line: 1, column: 1, fix: expect.stringContaining('Did you mean "max_batch_size"?') },
    { line: 3, column: 14, fix: "Did you mean TYPE_FP32?" },
    { line: 4, column: 9, fix: "Did you mean 3?" },
    { line: 5, column: 3, fix: expect.stringContaining("instance_group") },
    { line: 7, column: 10, fix: 'Did you mean "python"?' },
  ]);
});

test.each([
  ["name: “m”", 1, 7, /curly quote/],
  ["\n// a comment", 2, 1, /comment mark/],
  ["name =\u00a0'm'", 1, 6, /"="/],
  ["name:\u00a0'm'", 1, 6, /invisible character U\+00A0/],
  ["\ufeffname: 'm'", 1, 1, /byte-order mark/],
  ["\udcff\udcfen\0", 1, 1, /UTF-16/],
  ["input {\n  dims: [1]\n", 1, 7, /"}" that closes/],
  ["name: 'm\nplatform: 'x'", 1, 7, /end of this string/],
  ["max_batch_size: 8ms", 1, 17, /number "8ms"/],
  ["# old Mac\rname: 'm'\r", 1, 1, /carriage return/],
  ["__proto__ { constructor: 1 }", 1, 1, /Unknown field/],
])("readConfig names the cause in %j", (text, line, column, message) => {
  expect(faultsOf(text)).toMatchObject([{ line, column, message: expect.stringMatching(message) }]);
});

test("a map key named __proto__ stays a key", () => {
  const { config } = readConfig('metric_tags { key: "__proto__" value: "x" }');
  const json = JSON.stringify(toConfigJson(config).metric_tags);
  expect(json).toBe('{"__proto__":"x"}');
  expect(fromConfigJson(JSON.parse(`{"metric_tags":${json}}`))).toEqual(config);
});

test("readConfig reads a config at each limit and refuses one past it", () => {
  const nested = (depth) => "a {".repeat(depth) + "}".repeat(depth);
  expect(faultsOf(nested(MAX_NESTING))).toMatchObject([{ message: 'Unknown field "a"' }]);
  expect(faultsOf(nested(MAX_NESTING + 1))).toMatchObject([{ message: expect.stringContaining("limit of 32") }]);
  for (const full of ["#\n".repeat(MAX_CONFIG_BYTES / 2), `name:"${"a".repeat(MAX_CONFIG_BYTES - 7)}"`]) {
    expect(faultsOf(full)).toEqual([]);
    expect(faultsOf(`${full} `)).toMatchObject([{ message: expect.stringContaining("limit of 1 MiB") }]);
  }
  expect(faultsOf("input {}".repeat(MAX_ITEMS))).toEqual([]);
  expect(faultsOf("input {}".repeat(MAX_ITEMS + 1))).toMatchObject([
    { message: expect.stringContaining("limit of 2000") },
  ]);
  const faultCount = (count) => faultsOf("unknown: 1 ".repeat(count)).length;
  expect([99, 100, 101, 90_000].map(faultCount)).toEqual([99, MAX_FAULTS, MAX_FAULTS, MAX_FAULTS]);
  const kindOf = (length) => readConfig(`name: \${${"a".repeat(length)}}`).faults[0].kind;
  expect([200, 201].map(kindOf)).toEqual(["placeholder", undefined]);
  expect(faultsOf(`max_batch_size: ${"9".repeat(1_000_000)}`)).toHaveLength(1);
});
