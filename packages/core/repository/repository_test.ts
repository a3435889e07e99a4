import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { SHARED, sharedTest } from "../../../tests/support/mod.ts";
import { toConfigJson } from "../config/json.ts";
import { mutated } from "../config/testdata/arbitraries.ts";
import { InputError } from "../errors.ts";
import { MAX_INSTANCES, placeInstances } from "./instances.ts";
import { MAX_MODELS, parseRepository, repositoryFromJson } from "./repository.ts";
import { applySettings } from "./settings.ts";

const modelOf = (text, rest = {}) => [...parseRepository([{ name: "m", text, ...rest }]).models.values()][0];
const IO = "input { name: 'i' } output { name: 'o' }";

test.each([
  ["platform: 'tensorrt_plan'", {}, "tensorrt"],
  ["default_model_filename: 'model.pt'", {}, "pytorch"],
  ["", { entries: ["1/", "1/model.py", "1/model.onnx"] }, "onnxruntime"],
  ["", { entries: ["1/", "2/", "2/model.py"] }, ""],
  ["", { entries: ["1/", "1/model.savedmodel/"] }, "tensorflow"],
  ["backend: 'dali'", { entries: ["1/", "1/model.py"] }, "dali"],
  ["", { name: "m.identity" }, "identity"],
  ["platform: 'ensemble' ensemble_scheduling {}", {}, "ensemble"],
])("the backend of %j with %j is %j", (text, rest, backend) => {
  expect(modelOf(text, rest).backend).toBe(backend);
});

test.each([
  ["backend: 'tensorrt' max_batch_size: 8", {}, true],
  ["backend: 'tensorrt' max_batch_size: 8", { autoComplete: false }, false],
  ["backend: 'tensorrt' max_batch_size: 1", {}, false],
  [`backend: 'dali' max_batch_size: 8 ${IO}`, {}, true],
  ["backend: 'dali' max_batch_size: 8", { tritonVersion: "22.10" }, false],
  ["backend: 'onnxruntime' max_batch_size: 8", {}, true],
  [`backend: 'onnxruntime' max_batch_size: 8 ${IO}`, {}, false],
  [
    "backend: 'python' max_batch_size: 8",
    { python: [{ file: "f", text: "def auto_complete_config(c):\n c.set_dynamic_batching()" }] },
    true,
  ],
])("a batcher is assumed for %j with %j: %s", (text, rest, assumed) => {
  const { assumedBatcher, config } = modelOf(text, rest);
  expect([assumedBatcher, config.dynamic_batching?.preferred_batch_size]).toEqual([assumed, assumed ? [8] : undefined]);
});

test.each([
  ["", [10]],
  ["version_policy { latest { num_versions: 2 } }", [10, 2]],
  ["version_policy { all {} }", [10, 2, 0]],
  ["version_policy { specific { versions: [0, 11] } }", [0]],
])("the versions under %j are %j", (text, versions) => {
  expect(modelOf(text, { entries: ["0/", "011/", "10/", "2/", "12", "warmup/"] }).versions).toEqual(versions);
});

test.each([
  ["backend: 'python'", 2, "GPU0 GPU1"],
  ["backend: 'python'", 0, "CPU"],
  ["backend: 'onnxruntime'", 0, "CPU CPU"],
  ["backend: 'onnxruntime' instance_group { count: 1 }", 0, "CPU"],
  ["instance_group [{ count: 2 gpus: 1 }, { kind: KIND_MODEL }, { passive: true }]", 2, "GPU1 GPU1 MODEL"],
])("placeInstances of %j on %i GPUs gives %s", (text, gpus, expected) => {
  expect(
    placeInstances(modelOf(text), gpus)
      .map(({ kind, gpu = "" }) => kind.slice(5) + gpu)
      .join(" "),
  ).toBe(expected);
});

test("placeInstances refuses a GPU that the host lacks, and more instances than the limit", () => {
  expect(() => placeInstances(modelOf("\ninstance_group { kind: KIND_GPU gpus: 1 }"), 1)).toThrow(
    /^m\/config.pbtxt:2:16: .*GPU 1/,
  );
  expect(placeInstances(modelOf(`instance_group { count: ${MAX_INSTANCES} }`), 1)).toHaveLength(MAX_INSTANCES);
  expect(() => placeInstances(modelOf(`instance_group { count: ${MAX_INSTANCES + 1} }`), 1)).toThrow(/limit/);
});

test("parseRepository reads as many models as the limit, and no more", () => {
  const sources = (length) => Array.from({ length }, (_, index) => ({ name: `m${index}`, text: "" }));
  expect(parseRepository(sources(MAX_MODELS)).models.size).toBe(MAX_MODELS);
  expect(() => parseRepository(sources(MAX_MODELS + 1))).toThrow(/limit is 5000/);
});

test("a repository survives structuredClone, and can be made again from its sources as JSON", () => {
  const repository = parseRepository([{ name: "__proto__", text: "parameters { key: 'a' } # \udce9" }]);
  const copy = structuredClone(repository);
  expect(copy).toEqual(repository);
  expect(parseRepository(JSON.parse(JSON.stringify(repository.sources)))).toEqual(repository);
  expect(applySettings(copy, ["__proto__.max_batch_size=2"]).sources[0].text).toContain("max_batch_size: 2");
});

test("applySettings changes the named models alone, and their defaults follow", () => {
  const before = parseRepository({ a: "", "a.b": "max_batch_size: 4 dynamic_batching {}", c: "dynamic_batching {}\n" });
  const after = applySettings(before, ["a.b.max_batch_size=8", "c.dynamic_batching=none", "c.metric_tags.k=x=y"]);
  expect(after.models.get("a")).toBe(before.models.get("a"));
  expect(after.models.get("a.b").config.dynamic_batching.preferred_batch_size).toEqual([8]);
  expect(after.models.get("c").text).toBe('metric_tags { key: "k" value: "x=y" }\n');
  expect(before.models.get("a.b").config.max_batch_size).toBe(4);
  expect(parseRepository(after.sources)).toEqual(after);
});

test.each([
  ["m", /Cannot read the setting/],
  ["max_batch_size=2", /Cannot read the setting/],
  ["n.max_batch_size=2", /Cannot find the model "n"/],
  ["m.instance_group.cont=2", /In the setting .*Unknown field "cont"/],
  ["broken.max_batch_size=2", /^broken\/config.pbtxt:1:7/],
])("applySettings refuses %s", (setting, message) => {
  expect(() => applySettings(parseRepository({ m: "", broken: "input {" }), [setting])).toThrow(message);
});

test("a damaged setting gives a repository or an InputError", () => {
  const repository = parseRepository({ a: "instance_group {}", "a.b": "" });
  const settings = fc.constantFrom(
    "a.instance_group[0].count=2",
    'a.b.parameters["k.l"].string_value=x',
    "a.name=none",
  );
  fc.assert(
    fc.property(mutated(settings, [..."=.[]\"' {}#\n", "__proto__"]), (setting) => {
      try {
        return applySettings(repository, [setting]).models.size === 2;
      } catch (error) {
        return error instanceof InputError;
      }
    }),
    { numRuns: 2000 },
  );
});

test("a template keeps its placeholders through an edit", () => {
  const text = "max_batch_size: $" + "{most}\n";
  const repository = applySettings(parseRepository([{ name: "m", text, placeholders: [["most", "4"]] }]), [
    "m.backend=python",
  ]);
  expect(repository.models.get("m")).toMatchObject({
    text: `${text}backend: "python"\n`,
    config: { max_batch_size: 4 },
  });
});

test("a served config's default preferred size follows a change of max_batch_size", () => {
  const served = repositoryFromJson([
    { name: "m", max_batch_size: 8, dynamic_batching: { preferred_batch_size: [8] } },
  ]);
  expect(
    applySettings(served, ["m.max_batch_size=4"]).models.get("m").config.dynamic_batching.preferred_batch_size,
  ).toEqual([4]);
});

sharedTest("a model's config is the one that a real Triton served, from its text and from that JSON", () => {
  const lines = readFileSync(join(SHARED, "truth/verdicts.jsonl"), "utf8").trim().split("\n");
  const loaded = lines.map((line) => JSON.parse(line)).filter(({ served }) => served);
  expect(loaded.length).toBeGreaterThan(30);
  for (const { configs, served } of loaded) {
    const { config } = parseRepository(configs).models.get("m");
    const onCpu = config.instance_group.map((group) =>
      group.kind === "KIND_AUTO" ? { ...group, kind: "KIND_CPU" } : group,
    );
    // The server also notes whether an ensemble turned out to be decoupled.
    expect(
      toConfigJson({ model_transaction_policy: served.model_transaction_policy, ...config, instance_group: onCpu }),
    ).toEqual(served);
    expect(toConfigJson(repositoryFromJson([served]).models.get("m").config)).toEqual(served);
  }
});
