import { spawnSync } from "node:child_process";
import { parseRepository } from "@tritonsim/core";
import { simulate } from "@tritonsim/simulator";
import { expect, test } from "vitest";
import { BIN, scratch } from "../../../../tests/support/mod.ts";
import { simulateCommand } from "./command.ts";

const CONFIG = 'backend: "python" max_batch_size: 8 dynamic_batching { priority_levels: 2 default_priority_level: 2 }';
const ODD = "it's $(x) `y`";
const costs = { [ODD]: "4+1n", b: 2 };

test.each([
  [
    "flags alone",
    { model: ODD, costs, requestRate: 90, distribution: "poisson", seed: 3, batchSize: 2, shape: [4, 4] },
  ],
  [
    "cameras and calls",
    {
      model: ODD,
      costs,
      cameras: 9,
      fps: 30,
      lateFrames: "drop",
      calls: { [ODD]: [{ model: "b", rate: 0.5, rows: 3 }] },
    },
  ],
  [
    "what only a scenario can say",
    {
      costs,
      concurrency: 6,
      mix: [{ model: ODD, priority: 1 }, { model: "b" }],
      host: { gpus: 2, gpuSharing: "interleaved" },
      calls: { [ODD]: [{ model: "b", rows: { poisson: 2 } }] },
    },
  ],
  ["scripted arrivals", { model: "b", costs, arrivals: [{ arrivalMs: 0 }, { arrivalMs: 1, batchSize: 3 }] }],
])("simulateCommand, run by a shell, gives the scenario's prediction: %s", (_, scenario) => {
  const cwd = scratch({ [`my models/${ODD}/config.pbtxt`]: CONFIG, "my models/b/config.pbtxt": CONFIG });
  const command = simulateCommand({ sources: [], repositoryPaths: ["my models"], fileWords: [] }, [], scenario);
  const script = `tritonsim() { "$NODE" "$BIN" "$@" --json; }\n${command}`;
  const { stdout, stderr } = spawnSync("sh", ["-c", script], {
    cwd,
    encoding: "utf8",
    env: { ...process.env, NODE: process.execPath, BIN },
  });
  expect(stderr).toBe("");
  const { points } = simulate(parseRepository({ [ODD]: CONFIG, b: CONFIG }), {}, scenario);
  expect(JSON.parse(stdout).points).toEqual(JSON.parse(JSON.stringify(points)));
});
