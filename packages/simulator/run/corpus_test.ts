import { readdirSync } from "node:fs";
import { join } from "node:path";
import { checkRepository } from "@tritonsim/core";
import { readRepository } from "@tritonsim/core/files";
import { expect } from "vitest";
import { SHARED, sharedTest } from "../../../tests/support/mod.ts";
import { refusal } from "../testdata/models.ts";
import { simulate } from "./simulate.ts";

sharedTest("every model of every real repository that passes check is simulated, or its feature is named", () => {
  const corpus = join(SHARED, "corpus");
  const folders = readdirSync(corpus, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const outcomes = folders.flatMap(({ name }) => {
    const repository = readRepository(join(corpus, name));
    if (!checkRepository(repository).ok) return [];
    const costs = Object.fromEntries([...repository.models.keys()].map((model) => [model, "5+1n"]));
    const run = (model) => {
      for (const load of [{ concurrency: 4 }, { requestRate: 5 }]) {
        const [point] = simulate(repository, {}, { model, costs, ...load }, { effort: 0.05 }).points;
        expect(point.throughput, `${name}/${model}`).toBeGreaterThan(0);
        expect(point.latencyMs.p50, `${name}/${model}`).toSatisfy((ms) => ms > 5.99 && Number.isFinite(ms));
      }
    };
    return [...repository.models.keys()].map((model) => `${name}/${model}: ${refusal(() => run(model))}`);
  });
  const refused = outcomes.filter((outcome) => !outcome.endsWith(": no error"));
  expect(refused.filter((outcome) => !/does not model (in-flight|iterative|decoupled)/.test(outcome))).toEqual([]);
  expect(outcomes.length - refused.length).toBeGreaterThan(160);
});
