// Every timeline is worked out by hand. An execution takes 40 ms, whatever its size.
import { expect, test } from "vitest";
import { costOf, model, play } from "../../testdata/models.ts";

const run = (batching, arrivals, options = {}) =>
  play(model(`dynamic_batching { ${batching} }`, options), costOf({ infer: 40 }), arrivals);
const batches = (...args) => run(...args).batches.m;
const delay = (ms) => `max_queue_delay_microseconds: ${1000 * ms}`;
const sized = (ms, batchSize) => [ms, { batchSize }];
const timeout = (ms, rest = "") => `default_queue_policy { default_timeout_microseconds: ${1000 * ms} ${rest} }`;

test("without a batcher, requests run one by one on the instance that has been idle longest", () => {
  const { batches, executions } = play(model("", { count: 2 }), costOf({ infer: "30+10n" }), [
    0,
    sized(1, 3),
    2,
    3,
    200,
    300,
  ]);
  expect(batches.m).toBe("0:a 1:b 40:c 61:d 200:e 300:f");
  expect(executions.map(({ instance }) => instance)).toEqual([0, 1, 0, 1, 0, 1]);
});

test("with no delay, a batch is what arrived while the instance was busy, up to the maximum", () => {
  expect(batches("", [0, 3, 6, 9, 12, 15], { max: 3 })).toBe("0:a 40:bcd 80:ef");
});

test("a model without a batch dimension runs each request alone, batcher or not", () => {
  expect(batches("", [0, 1, 2], { max: 0 })).toBe("0:a 40:b 80:c");
});

test("the delay runs from the oldest request, even beside an idle instance, and a full batch does not wait", () => {
  expect(batches(delay(25), [0, 9, 24, 90])).toBe("25:abc 115:d");
  expect(batches(delay(25), [0, 4, 7], { max: 3 })).toBe("7:abc");
});

test("the smallest preferred size leaves at once", () => {
  expect(batches(`preferred_batch_size: [3, 7] ${delay(90)}`, [0, 2, 4, 50])).toBe("4:abc 140:d");
});

test("a request that would pass the largest preferred size sends those before it", () => {
  expect(batches(`preferred_batch_size: [5] ${delay(90)}`, [sized(0, 2), sized(6, 4)])).toBe("6:a 96:b");
});

test("a request is never split, and a smaller one never overtakes it", () => {
  expect(batches("", [0, sized(1, 6), sized(2, 3), sized(3, 2)])).toBe("0:a 40:b 80:cd");
});

test("a request above the maximum is refused on arrival", () => {
  expect(run("", [0, sized(5, 9)]).ends).toBe("40 refused@5");
});

test("batches are built ahead, so a small preferred size beats a large one, unless a queue policy is set", () => {
  const arrivals = [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20];
  // bcd closes at 3. e fills the second waiting place and can grow only once bcd has been taken.
  expect(batches("preferred_batch_size: [3, 6]", arrivals)).toBe("0:a 40:bcd 80:efghij 120:k");
  const policy = "preferred_batch_size: [3, 6] default_queue_policy { max_queue_size: 50 }";
  expect(batches(policy, arrivals)).toBe("0:a 40:bcdefg 80:hij 120:k");
});

test("with a delay, a waiting batch of the largest preferred size takes one request more", () => {
  const arrivals = [0, 1, 2, 3, 4, 5, 6, 7, 8];
  expect(batches(`preferred_batch_size: [3] ${delay(150)}`, arrivals)).toBe("2:abc 42:defg 157:hi");
});

test("an instance merges waiting batches that are past the delay, but only if there is a delay", () => {
  const arrivals = [sized(0, 4), sized(2, 4), sized(4, 4)];
  expect(batches(`preferred_batch_size: [3] ${delay(10)}`, arrivals)).toBe("0:a 40:bc");
  expect(batches("preferred_batch_size: [3]", arrivals)).toBe("0:a 40:b 80:c");
});

test("a waiting batch that is too large to merge is frozen, and runs small beside a full queue", () => {
  const arrivals = [sized(0, 3), sized(2, 3), 4, 20, 22, 24];
  expect(batches(delay(6), arrivals, { max: 3 })).toBe("0:a 40:b 80:c 120:def");
});

test("with a delay, arrivals wake the batcher only if it compares shapes", () => {
  const arrivals = [0, 10, 25, 30];
  expect(batches(delay(4), arrivals)).toBe("4:a 44:b 84:cd");
  expect(batches(delay(4), arrivals, { dims: -1 })).toBe("4:a 44:bcd");
});

test("a change of shape ends a batch, and requests are not regrouped, unless the input is ragged", () => {
  const arrivals = [5, 5, 5, 7, 5].map((size, index) => [2 * index, { shape: [size] }]);
  expect(batches("", arrivals, { dims: -1 })).toBe("0:a 40:bc 80:d 120:e");
  expect(batches("", arrivals, { dims: "-1 allow_ragged_batch: true" })).toBe("0:a 40:bcde");
  const varying = [0, 1, 2].map((ms) => [ms, { shape: "varying" }]);
  expect(batches("", varying, { dims: -1 })).toBe("0:a 40:b 80:c");
});

test("priorities are strict, a batch may mix them, and an unknown one is the default", () => {
  const arrivals = [0, 3, 0, 1, 9].map((priority, index) => [index, { priority }]);
  expect(batches("priority_levels: 3 default_priority_level: 2", arrivals, { max: 2 })).toBe("0:a 40:dc 80:eb");
});

test("a full queue refuses on arrival, and a batch that waits out its delay is still in the queue", () => {
  const { batches, ends } = run(`${delay(30)} default_queue_policy { max_queue_size: 3 }`, [0, 1, 2, 3, 35]);
  expect([batches.m, ends]).toEqual(["30:abc 70:e", "70 70 70 refused@3 110"]);
});

test("each priority level has its own policy and its own count", () => {
  const levels = `priority_levels: 2 default_priority_level: 2 default_queue_policy { max_queue_size: 1 }
    priority_queue_policy { key: 1 value {} }`;
  const arrivals = [2, 2, 2, 1, 1].map((priority, index) => [index, { priority }]);
  expect(run(levels, arrivals).ends).toBe("40 80 refused@2 80 80");
});

test("a timeout is noticed late behind a busy instance, and on time beside an idle one", () => {
  expect(run(timeout(15), [0, 5, 30]).ends).toBe("40 refused@40 80");
  expect(run(`${delay(60)} ${timeout(15)}`, [0]).ends).toBe("refused@15");
});

test("behind a long execution, timeouts are swept every 500 ms", () => {
  const { ends } = play(model(`dynamic_batching { ${timeout(15)} }`), costOf({ infer: 1700 }), [0, 20, 1100]);
  // With no slot, an arrival wakes nobody. The thread finds it at 500, and sweeps after waiting that long for a slot.
  expect(ends).toBe("1700 refused@1000 refused@1500");
});

test("under DELAY, a late request goes behind the fresh ones", () => {
  expect(batches(timeout(20, "timeout_action: DELAY"), [0, 5, 30], { max: 1 })).toBe("0:a 40:c 80:b");
});

test("a request's own timeout can only shorten the policy's", () => {
  const arrivals = [0, [1, { timeoutMs: 10 }]];
  expect(run(timeout(100, "allow_timeout_override: true"), arrivals).ends).toBe("40 refused@40");
  expect(run(timeout(100), arrivals).ends).toBe("40 80");
  expect(run(timeout(0, "allow_timeout_override: true"), arrivals).ends).toBe("40 80");
});

test("preserve_ordering holds no response back", () => {
  const config = model("dynamic_batching { preserve_ordering: true }", { count: 2 });
  expect(play(config, costOf({ infer: "10n" }), [sized(0, 8), 5]).ends).toBe("80 15");
});

test("a cache hit is answered without an instance, where the config enables the cache", () => {
  const costs = costOf({ infer: 40, cache: { hitRate: 1, hitMs: 2 } });
  expect(play(model("response_cache { enable: true }"), costs, [0, 1])).toMatchObject({ ends: "2 3", executions: [] });
  expect(play(model(), costs, [0, 1]).ends).toBe("40 80");
});
