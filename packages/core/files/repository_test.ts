import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../../tests/support/mod.ts";
import { checkRepository } from "../checks/check.ts";
import { MAX_CONFIG_BYTES } from "../config/syntax.ts";
import { readRepository } from "./repository.ts";

const CONFIG = 'backend: "identity"\n';
const problemsOf = (paths) =>
  checkRepository(readRepository(paths)).problems.map(
    ({ model, severity, message }) => `${model} ${severity} ${message}`,
  );

test("readRepository finds versions, backends and callees in a model's files, through links and loops of links", () => {
  const root = scratch({
    "r/m/2/model.py": "",
    "r/m/2/lib/call.py": 'InferenceRequest(model_name="linked")',
    "r/README.md": "",
    "elsewhere/config.pbtxt": CONFIG,
  });
  symlinkSync(join(root, "elsewhere"), join(root, "r/linked"));
  symlinkSync(join(root, "r/m"), join(root, "r/m/2/loop"));
  symlinkSync(join(root, "absent"), join(root, "r/broken"));
  expect([...readRepository(join(root, "r")).models.values()]).toMatchObject([
    { name: "linked", backend: "identity", versions: [] },
    { name: "m", backend: "python", versions: [2], callees: ["linked"] },
  ]);
});

test("readRepository uses a named config only where a model has one", () => {
  const root = scratch({
    "a/config.pbtxt": "max_batch_size: 1",
    "a/configs/big.pbtxt": "max_batch_size: 2",
    "b/config.pbtxt": "max_batch_size: 3",
  });
  const { models } = readRepository(root, { modelConfigName: "big" });
  expect([...models.values()].map(({ config }) => config.max_batch_size)).toEqual([2, 3]);
  expect(models.get("a").file).toBe(join(root, "a/configs/big.pbtxt"));
});

test("a folder that holds no model is warned of, and a name in two repositories is an error", () => {
  const root = scratch({
    "r/m/config.pbtxt": CONFIG,
    "r/m/1/": "",
    "r/.ipynb_checkpoints/config.pbtxt": "",
    "s/m/config.pbtxt": CONFIG,
  });
  expect(problemsOf([join(root, "r"), join(root, "r/"), join(root, "s")])).toEqual([
    expect.stringMatching(/^m error There is another model/),
    expect.stringMatching(/^.ipynb_checkpoints warning .* holds no model/),
  ]);
});

test("a config past the size limit is that model's error alone", () => {
  const full = CONFIG.padEnd(MAX_CONFIG_BYTES);
  const root = scratch({ "a/config.pbtxt": full, "a/1/": "", "b/config.pbtxt": `${full} `, "b/1/": "" });
  expect(problemsOf(root)).toEqual([expect.stringMatching(/^b error .*limit of 1 MiB/)]);
});

test.each([
  ["absent", /no such file/, /Check the path/],
  ["project/models/m/config.pbtxt", /it is a file/, /project\/models$/],
  ["project/models/m", /folder of one model/, /project\/models$/],
  ["project", /holds no model/, /Did you mean .*project\/models\?/],
])("readRepository refuses %s and says which folder to name", (path, reason, fix) => {
  const root = scratch({ "project/models/m/config.pbtxt": CONFIG, "project/models/m/1/": "" });
  expect(() => readRepository(join(root, path))).toThrow(
    expect.objectContaining({ reason: expect.stringMatching(reason), fix: expect.stringMatching(fix) }),
  );
});

test("Python files are searched up to the limits of size and depth", () => {
  const call = (name) => `InferenceRequest(model_name="${name}")`;
  const root = scratch({
    "a/1/x/y/near.py": call("near"),
    "a/1/x/y/z/far.py": call("far"),
    "b/1/model.py": call("fits").padEnd(2 * 2 ** 20),
    "b/1/other.py": call("over"),
    "c/1/model.py": call("large").padEnd(2 * 2 ** 20 + 1),
  });
  expect([...readRepository(root).models.values()].map(({ callees }) => callees)).toEqual([["near"], ["fits"], []]);
});

test("folders below a version are entered while a model's folder has shown at most 2,000 entries", () => {
  const calleesAmong = (count) => {
    // The folders 1/ and 1/lib/ are two of them.
    const files = Object.fromEntries(Array.from({ length: count - 2 }, (_, index) => [`m/1/${index}`, ""]));
    const root = scratch({ ...files, "m/1/lib/call.py": 'InferenceRequest(model_name="deep")' });
    return readRepository(root).models.get("m").callees;
  };
  expect([2000, 2001].map(calleesAmong)).toEqual([["deep"], []]);
});
