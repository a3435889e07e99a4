import { parseRepository } from "@tritonsim/core";
import { expect, test } from "vitest";
import { pageData } from "./page_data.ts";

const CONFIG = 'backend: "python" max_batch_size: 4';

function setupData(sources, more = {}) {
  const files = { repositoryPaths: [], profilePaths: [] };
  const setup = { unchanged: parseRepository(sources), ...files, settings: [], profile: { version: 1 }, scenario: {} };
  const { setups, deployments } = pageData({ command: "simulate", setups: [{ ...setup, ...more }] }, (text) => text);
  return { ...setups[0], ...deployments[0] };
}

test("pageData leaves out Python, comments and parameters, and keeps what the Python showed", () => {
  const python = `SECRET_CODE = 1
def auto_complete_config(config):
    config.set_dynamic_batching()
InferenceRequest(model_name="callee")`;
  const text = `${CONFIG} # SECRET_COMMENT\nparameters { key: "token" value { string_value: "SECRET_VALUE" } }`;
  const data = setupData([
    {
      name: "caller",
      file: "/SECRET_PATH/config.pbtxt",
      text,
      python: [{ file: "/SECRET_PATH/model.py", text: python }],
    },
    { name: "callee", text: CONFIG },
  ]);
  expect(JSON.stringify(data)).not.toContain("SECRET");
  expect(data.label).toBe("caller");
  expect(parseRepository(data.sources).models.get("caller")).toMatchObject({
    callees: ["callee"],
    assumedBatcher: true,
  });
});

test("pageData takes a profile's measured points only from runs of the same configs and batch size", () => {
  const run = (throughput, text, batchSize) => ({
    name: "run",
    model: "m",
    batchSize,
    configs: { m: text },
    points: [{ concurrency: 1, throughput, latencyMs: {} }],
  });
  const runs = [run(1, `# as measured\n${CONFIG}`), run(2, CONFIG, 2), run(3, CONFIG.replace("4", "8"))];
  const measured = (settings) =>
    setupData({ m: CONFIG }, { profile: { version: 1, runs }, settings }).measured.map((point) => point.throughput);
  expect(measured([])).toEqual([1]);
  expect(measured(["m.max_batch_size=8"])).toEqual([3]);
});
