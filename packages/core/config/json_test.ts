import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "../errors.ts";
import { fromConfigJson } from "./json.ts";
import { CONFIG_SCHEMA } from "./schema.ts";

test("fromConfigJson takes 64-bit integers as numbers or strings, either case of name, and passes over new fields", () => {
  const config = fromConfigJson({
    maxBatchSize: 8,
    input: [{ dims: ["-1", 3], data_type: 11 }],
    dynamic_batching: { priority_queue_policy: { 2: { max_queue_size: 5 } } },
    from_the_future: true,
  });
  expect(config).toMatchObject({ max_batch_size: 8, input: [{ dims: [-1, 3], data_type: "TYPE_FP32" }] });
  expect(config.dynamic_batching.priority_queue_policy.get(2).max_queue_size).toBe(5);
});

test("fromConfigJson names the field that is wrong", () => {
  expect(() => fromConfigJson({ input: [{ dims: [1.5] }] })).toThrow(/config\.input\[0\]\.dims\[0\].*whole number/);
});

test("fromConfigJson gives a config or an InputError for any JSON", () => {
  const key = fc.constantFrom("__proto__", ...Object.values(CONFIG_SCHEMA.messages).flatMap(Object.keys));
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 4 },
      fc.jsonValue({ maxDepth: 0 }),
      fc.array(tie("json"), { maxLength: 2 }),
      fc.dictionary(key, tie("json")),
    ),
  }));
  fc.assert(
    fc.property(json, (value) => {
      try {
        return typeof fromConfigJson(value).name === "string";
      } catch (error) {
        return error instanceof InputError;
      }
    }),
    { numRuns: 1000 },
  );
});
