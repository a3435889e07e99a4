import { calibrate } from "@tritonsim/analysis/calibrate";
import { readRepository } from "@tritonsim/core/files";
import { measure, withSettings } from "@tritonsim/triton";
import { expect } from "vitest";
import { verify } from "../mod.ts";
import "../vitest/mod.ts";
import { liveSuite } from "./setup.ts";

const { test, folder } = liveSuite(["sleeper"]);

test("a calibrated model passes, and fails once it is 30% slower or runs another config", async ({ triton }) => {
  const options = { shapes: new Map([["IN", [4]]]) };
  const { profile } = calibrate([await measure(triton, { model: "sleeper", concurrency: [1, 16] }, options)]);
  const check = (repository) =>
    verify(triton, { ...options, repository, profile, scenario: { model: "sleeper", concurrency: 24 } });
  const explained = ({ points: [{ verdict, reason }] }) => `${verdict}: ${reason}`;
  expect(await check(readRepository(folder))).toMatchPrediction();

  const slower = ['sleeper.parameters[base_ms].string_value="26"', 'sleeper.parameters[item_ms].string_value="5.2"'];
  const regression = explained(await withSettings(triton.client, slower, () => check(undefined)));
  console.log(regression);
  expect(regression).toMatch(/^regression: Throughput is \d+% below.*sleeper takes \d+% longer/);

  const unbatched = await withSettings(triton.client, ["sleeper.max_batch_size=2"], () =>
    check(readRepository(folder)),
  );
  expect(explained(unbatched)).toMatch(/^config: .*because.*sleeper.max_batch_size is 2, not 8/);
});
