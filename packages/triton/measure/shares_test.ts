import { parseRepository } from "@tritonsim/core";
import { expect, test } from "vitest";
import { usedBy } from "./served.ts";
import { sharesOf } from "./shares.ts";

const served = parseRepository({
  ensemble: 'platform: "ensemble" ensemble_scheduling { step { model_name: "net" } }',
  caller: 'backend: "python"',
  net: 'backend: "onnxruntime" max_batch_size: 8',
});

/** Each client's requests and items by model. A client is its model, its requests and its batch size. */
function dealt(counts, clients, known = {}) {
  const totals = new Map(
    Object.entries(counts).map(([name, [requests, inferences]]) => [name, { requests, inferences }]),
  );
  const sent = clients.map(([model, requests, batchSize]) => ({
    ...{ scenario: { model, batchSize }, served: usedBy(served, [model]), requests, slack: 10 },
  }));
  const { shares, warnings } = sharesOf(totals, sent, known);
  const rounded = ([name, { requests, inferences }]) => [name, [requests, inferences].map(Math.round)];
  return [...shares.map((share) => Object.fromEntries([...share].map(rounded))), ...warnings];
}

test("two clients of one model each have what they sent", () => {
  expect(
    dealt({ net: [400, 700] }, [
      ["net", 100, 4],
      ["net", 300, 1],
    ]),
  ).toEqual([{ net: [100, 400] }, { net: [300, 300] }]);
});

test("a step that is also another client's entry is split between them", () => {
  expect(
    dealt({ ensemble: [50, 50], net: [150, 450] }, [
      ["ensemble", 50],
      ["net", 100, 4],
    ]),
  ).toEqual([{ ensemble: [50, 50], net: [50, 50] }, { net: [100, 400] }]);
});

test("requests that no client sent are a Python model's calls, unless the user named other callees", () => {
  const [counts, clients] = [
    { caller: [50, 50], net: [200, 700] },
    [
      ["caller", 50],
      ["net", 100],
    ],
  ];
  const called = [{ caller: [50, 50], net: [100, 600] }, { net: [100, 100] }];
  expect(dealt(counts, clients, { callees: ["net"] })).toEqual(called);
  expect(dealt(counts, clients)).toEqual([...called, expect.stringContaining("taken for BLS calls under caller")]);
  expect(dealt(counts, clients, { callees: [] })).toEqual([{ caller: [50, 50] }, { net: [200, 700] }]);
});
