// Every timeline is worked out by hand.
import { expect, test } from "vitest";
import { chain, ensemble, model, play } from "../../testdata/models.ts";

const costs = (times, rest = {}) => ({
  models: Object.fromEntries(Object.entries(times).map(([name, infer]) => [name, { infer }])),
  ...rest,
});

test("steps in a row overlap from one request to the next", () => {
  const { ends } = play({ a: model(), b: model(), e: chain("a", "b") }, costs({ a: 10, b: 25 }), [0, 1, 2]);
  expect(ends).toBe("35 60 85");
});

test("branches run side by side, and a join waits for the slower", () => {
  const e = ensemble([
    ["a", "IN", "x"],
    ["b", "IN", "y"],
    ["c", ["x", "y"], "OUT"],
  ]);
  const { batches } = play({ a: model(), b: model(), c: model(), e }, costs({ a: 10, b: 30, c: 5 }), [0, 100]);
  expect(batches).toEqual({ a: "0:a 100:b", b: "0:a 100:b", c: "30:a 130:b" });
});

test("a nested ensemble's steps share their models with all other traffic", () => {
  const configs = { a: model("dynamic_batching {}"), inner: chain("a", "a"), outer: chain("inner", "a") };
  const arrivals = [0, [15, { model: "a" }], [16, { model: "inner" }]];
  expect(play(configs, costs({ a: 10 }), arrivals, { model: "outer" }).batches.a).toBe("0:a 10:a 20:bca 30:c");
});

test("a batch reaches the next step as separate requests, so only a delay there keeps it whole", () => {
  const a = model("dynamic_batching { preferred_batch_size: 3 max_queue_delay_microseconds: 500000 }");
  const next = (batching) =>
    play({ a, b: model(`dynamic_batching { ${batching} }`), e: chain("a", "b") }, costs({ a: 20, b: 20 }), [0, 1, 2])
      .batches.b;
  expect(next("")).toBe("22:a 42:bc");
  expect(next("max_queue_delay_microseconds: 3000")).toBe("25:abc");
});

test("each response and each step costs its overhead, and the instance is held until its last response", () => {
  const configs = { a: model("dynamic_batching {}"), b: model("", { count: 3 }), e: chain("a", "b") };
  const overheads = { responseMs: 2, stepMs: 1 };
  const { batches } = play(configs, costs({ a: 20, b: 5 }, { overheads }), [0, 3, 4, 30]);
  expect(batches).toEqual({ a: "1:a 23:bc 47:d", b: "23:a 45:b 47:c 69:d" });
});

test("after a step fails nothing new starts, and the error waits for the steps in flight", () => {
  const e = ensemble([
    ["a", "IN", "x"],
    ["b", "IN", "y"],
    ["c", ["x", "y"], "OUT"],
  ]);
  const a = model("dynamic_batching { default_queue_policy { max_queue_size: 1 } }");
  const configs = { a, b: model("", { count: 3 }), c: model(), e };
  const { batches, ends } = play(configs, costs({ a: 10, b: 30, c: 5 }), [0, 1, 2, 100]);
  expect([batches.c, ends]).toEqual(["30:a 35:b 130:d", "35 40 refused@32 135"]);
});

test("a step inherits the request's size, unless the profile gives it rows of its own", () => {
  const { models } = costs({ a: "2n", b: "2n" });
  const configs = { a: model(), b: model(), e: chain("a", "b") };
  expect(play(configs, { models }, [[0, { batchSize: 2 }]]).ends).toBe("8");
  expect(play(configs, { models: { ...models, e: { stepRows: { b: 3 } } } }, [[0, { batchSize: 2 }]]).ends).toBe("16");
});
