import { parseRepository, parseRuns } from "@tritonsim/core";
import { expect, test } from "vitest";
import { observedDemand } from "./demand.ts";
import { START } from "./testdata/monitored.ts";

const CONFIGS = { a: 'backend: "x" max_batch_size: 8', b: 'backend: "x"' };
const COSTS = { models: { a: { infer: 1 }, b: { infer: 1 } } };

/** A server's scrapes, ten seconds apart, from a's totals. Each request of a's has 2 items, and b gets a quarter as many. */
function scrapes(pod, offset, totals) {
  const lines = (total) =>
    `nv_inference_request_success{model="a"} ${total}\nnv_inference_count{model="a"} ${2 * total}\nnv_inference_request_success{model="b"} ${total / 4}\n`;
  return totals.map((total, index) => ({ path: `${pod}-${START + offset + 10 * index}`, text: lines(total) }));
}

const demandOf = (files, model) => observedDemand(parseRuns(files)[0], parseRepository(CONFIGS), COSTS, model);
const pointsOf = ({ curve }) => curve.map(({ seconds, requestRate }) => [seconds - START, requestRate]);

test("servers add up, whenever each was scraped", () => {
  const demand = demandOf([...scrapes("x", 0, [0, 1000, 3000, 4000]), ...scrapes("y", 5, [0, 1000, 2000])], "a");
  expect(pointsOf(demand)).toEqual([
    [0, 150],
    [5, 150],
    [15, 300],
    [25, 150],
    [30, 150],
  ]);
  expect(demand.requests).toEqual({ model: "a", batchSize: 2 });
});

test("a restart is no lull, and several entries make a mix", () => {
  const demand = demandOf(scrapes("x", 0, [0, 1000, 8, 1008]));
  expect(pointsOf(demand)).toEqual([
    [0, 125],
    [5, 125],
    [25, 125],
    [30, 125],
  ]);
  expect(demand.requests.mix).toEqual([
    { model: "a", batchSize: 2, weight: 2000 },
    { model: "b", batchSize: 1, weight: 500 },
  ]);
});
