import { parseRepository } from "@tritonsim/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { deployment, load } from "../testdata/deployments.ts";
import { costOf, model } from "../testdata/models.ts";
import { recordTimeline } from "./timeline.ts";
import { traceEvents } from "./trace_events.ts";

test("a trace shows each phase of each execution on its instance's track, in microseconds", () => {
  const repository = parseRepository({ m: model("", { count: 2, group: "kind: KIND_GPU" }) });
  const scenario = { arrivals: [{ arrivalMs: 0 }, { arrivalMs: 1 }] };
  const costs = costOf({ input: 2, infer: 10, deviceShare: 1 });
  const events = traceEvents(recordTimeline(repository, costs, scenario)).traceEvents;
  const { tid } = events.find(({ args }) => args?.name === "m #1");
  const slices = events.filter((event) => event.ph === "X" && event.tid === tid);
  expect(slices.map(({ name, ts, dur }) => [name, ts, dur])).toEqual([
    ["batch of 1", 1000, 21_000],
    ["input", 1000, 2000],
    ["waiting for the GPU", 3000, 9000],
    ["infer on the GPU", 12_000, 10_000],
  ]);
});

test("every slice is on a named track, and the slices of a track nest, as the format requires", () => {
  const property = fc.property(deployment({ refuses: true }), load, ({ configs, costs, scenario }, level) => {
    const timeline = recordTimeline(parseRepository(configs), costs, { ...scenario, ...level }, 20);
    const events = traceEvents(timeline).traceEvents;
    const named = events.filter(({ name }) => name === "thread_name");
    const open = new Map(named.map(({ pid, tid }) => [`${pid} ${tid}`, [Number.POSITIVE_INFINITY]]));
    const faults = events.filter(({ ph, pid, tid, ts, dur }) => {
      if (ph !== "X") return false;
      const ends = open.get(`${pid} ${tid}`);
      while (ends.at(-1) <= ts) ends.pop();
      return !(Number.isInteger(ts) && dur >= 0 && ts + dur <= ends.at(-1) && ends.push(ts + dur));
    });
    expect([timeline.requests.length, faults]).toEqual([20, []]);
  });
  fc.assert(property, { numRuns: 40, endOnFailure: true });
});
