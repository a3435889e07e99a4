import { parseRepository } from "@tritonsim/core";
import { expect, test } from "vitest";
import { suggestChanges } from "./suggest.ts";

const net = (fields: string) => parseRepository({ net: `backend: "python" ${fields}` });

test("suggestChanges gives the fewest instances that serve a closed loop", () => {
  const [best, ...rest] = suggestChanges(net(""), {}, { costs: { net: 10 }, concurrency: [1, 2] });
  expect(best).toMatchObject({ description: "net: 2 instances, from 1", improves: "throughput" });
  expect(best.point.throughput).toBeCloseTo(200);
  expect(best.gain).toBeCloseTo(1);
  expect(rest).toEqual([]);
});

test("suggestChanges drops a delay that no batch can use", () => {
  const repository = net("max_batch_size: 8 dynamic_batching { max_queue_delay_microseconds: 50000 }");
  const [best] = suggestChanges(repository, {}, { costs: { net: 10 }, requestRate: 5 });
  expect(best.improves).toBe("latency");
  expect(best.point.latencyMs.mean).toBeCloseTo(10);
});

test("suggestChanges is empty where nothing helps, or the change would not fit in memory", () => {
  expect(suggestChanges(net(""), {}, { costs: { net: 10 }, concurrency: 1 })).toEqual([]);
  const profile = { host: { gpuMemoryMb: 1000 }, models: { net: { infer: 10, instanceMemoryMb: 500 } } };
  expect(suggestChanges(net(""), profile, { concurrency: 4 })).toEqual([]);
});
