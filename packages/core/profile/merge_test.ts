import { expect, test } from "vitest";
import { mergeProfiles } from "./merge.ts";

const profile = (models, rest = {}) => ({ version: 1, models, ...rest });

test("profiles are joined model by model, with the widest error and the open questions that still apply", () => {
  const question = (name) => ({ reason: name, models: { [name]: { infer: 9 } } });
  const { profile: joined, warnings } = mergeProfiles([
    profile(
      { a: { infer: 1 }, b: { infer: 2, input: 1 } },
      { uncertainty: { throughput: 0.2, alternatives: [question("a"), question("b")] } },
    ),
    profile({ b: { infer: 3 } }, { uncertainty: { throughput: 0.1 } }),
  ]);
  expect(joined.models).toEqual({ a: { infer: 1 }, b: { infer: 3 } });
  expect(joined.uncertainty).toMatchObject({ throughput: 0.2, alternatives: [{ reason: "a" }] });
  expect(warnings).toEqual([expect.stringContaining('"b"')]);
});

test("profiles of two cards are refused", () => {
  expect(() => mergeProfiles(["T4", "L4"].map((gpu) => profile({}, { host: { gpu } })))).toThrow(/two cards/);
});
