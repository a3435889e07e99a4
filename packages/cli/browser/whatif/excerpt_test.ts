import { parseRepository } from "@tritonsim/core";
import { expect, test } from "vitest";
import { excerptOf } from "./excerpt.ts";

test("excerptOf shows an overloaded instance as busy throughout", () => {
  const repository = parseRepository({ m: 'backend: "python"' });
  const { executions, fromMs, spanMs } = excerptOf(repository, {}, { costs: { m: 10 }, requestRate: 400 }, {});
  expect(spanMs).toBeCloseTo(140);
  // Some 220 requests arrive within 0.6 s, and take 2.2 s to serve.
  expect(fromMs + spanMs).toBeLessThan(600);
  expect(executions[0].startMs).toBeLessThanOrEqual(fromMs);
  expect(executions.at(-1).endMs).toBeGreaterThanOrEqual(fromMs + spanMs);
  expect(executions.slice(1).map(({ startMs }) => startMs)).toEqual(executions.slice(0, -1).map(({ endMs }) => endMs));
});
