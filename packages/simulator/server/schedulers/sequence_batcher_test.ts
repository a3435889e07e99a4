// Every timeline is worked out by hand. An execution takes 20 ms, and 5 ms more for each row.
import { expect, test } from "vitest";
import { costOf, model, near, play, point } from "../../testdata/models.ts";

const COSTS = costOf({ infer: "20+5n" });

/** Arrivals are written as in `x@0 y@5`: a sequence and a time. */
function run(batching, arrivals, options = {}) {
  const script = arrivals.split(" ").map((text) => [Number(text.slice(2)), { sequenceId: text[0] }]);
  return play(model(`sequence_batching { ${batching} }`, options), COSTS, script);
}

test("direct: idle rows below the highest busy one are computed too", () => {
  const { batches, executions } = run("", "x@0 y@100 y@200 x@300");
  expect(batches.m).toBe("0:a 100:b 200:c 300:d");
  expect(executions.map(({ batchSize }) => batchSize)).toEqual([1, 2, 2, 1]);
});

test("direct: a batch holds one request of each sequence", () => {
  expect(run("", "x@0 x@1 x@2 y@3 y@4").batches.m).toBe("0:a 25:bd 55:ce");
});

test("sequences spread over the instances, and keep the one they have", () => {
  const { executions } = run("", "x@0 y@1 z@2 y@100 z@200 x@300", { count: 2 });
  expect(executions.map(({ instance }) => instance)).toEqual([0, 1, 1, 1, 1, 0]);
});

test("a slot that has just been freed goes behind another in its row", () => {
  expect(run("", "x@0 y@5", { count: 2 }).ends).toBe("25 30");
});

test("a model may have a million slots, and no more", () => {
  expect(run("oldest { max_candidate_sequences: 1000000 }", "x@0").ends).toBe("25");
  expect(() => run("oldest { max_candidate_sequences: 1000001 }", "x@0")).toThrow("the limit is 1000000");
});

test("with no free slot a whole sequence waits, until the last request of another is dispatched", () => {
  expect(run("", "x@0 y@5 y@6 x@200", { max: 1 }).batches.m).toBe("0:a 200:d 225:b 250:c");
});

test("an idle sequence loses its slot, and its later requests fail", () => {
  expect(run("max_sequence_idle_microseconds: 70000", "x@0 y@5 x@200", { max: 1 }).ends).toBe("25 95 refused@200");
});

test("an idle sequence keeps its slot until its requests have run, and one in the backlog does not idle out", () => {
  // x idles out at 11, but b runs until 50. Had y got the slot when b started, it would have idled out before 52.
  expect(run("max_sequence_idle_microseconds: 10000", "x@0 x@1 y@2 y@52 x@200", { max: 1 }).ends).toBe(
    "25 50 75 100 refused@200",
  );
});

test("direct waits for its slots to fill only with both a delay and a utilization", () => {
  const [delay, share] = ["max_queue_delay_microseconds: 30000", "minimum_slot_utilization: 0.5"];
  expect(run(`direct { ${delay} ${share} }`, "x@0 y@10 z@100", { max: 4 }).batches.m).toBe("10:ab 130:c");
  expect(run(`direct { ${delay} }`, "x@0").batches.m).toBe("0:a");
  expect(run(`direct { ${share} }`, "x@0").batches.m).toBe("0:a");
});

test("oldest: there are no fillers, and a request's delay starts when the one before it is released", () => {
  const { batches, executions } = run(
    "oldest { max_candidate_sequences: 4 max_queue_delay_microseconds: 10000 }",
    "x@0 x@1 y@2 y@200",
  );
  expect(batches.m).toBe("10:ac 50:b 210:d");
  expect(executions.map(({ batchSize }) => batchSize)).toEqual([2, 1, 1]);
});

test("oldest: a sequence's next request misses the batch that was waiting for its last", () => {
  expect(run("oldest { max_candidate_sequences: 4 }", "x@0 x@1 y@2").batches.m).toBe("0:a 25:c 50:b");
});

test("oldest: max_candidate_sequences sets the slots", () => {
  expect(run("oldest { max_candidate_sequences: 1 }", "x@0 y@1 x@100").batches.m).toBe("0:a 100:c 125:b");
});

test("a closed loop with more workers than slots is held to what the slots give", () => {
  const { throughput } = point(model("sequence_batching {}", { max: 1, count: 2 }), COSTS, { concurrency: 6 });
  expect(throughput).toEqual(near(2000 / 25, 0.01));
});

test("cameras beyond the slots never get one", () => {
  const config = model("sequence_batching {}", { max: 2 });
  expect(point(config, COSTS, { cameras: 2, fps: 5 }).overloaded).toBe(false);
  expect(point(config, COSTS, { cameras: 3, fps: 5 }).overloaded).toBe(true);
});
