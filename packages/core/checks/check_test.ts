import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { SHARED, sharedTest } from "../../../tests/support/mod.ts";
import { configText, mutated } from "../config/testdata/arbitraries.ts";
import { readRepository } from "../files/repository.ts";
import { parseRepository } from "../repository/repository.ts";
import { checkRepository, MAX_PROBLEMS } from "./check.ts";
import { MAX_REACHED } from "./graph.ts";
import { requireLoadable } from "./loadable.ts";
import { VERDICTS } from "./testdata/verdicts.ts";

const repositoryOf = (configs, entries = ["1/"]) =>
  parseRepository(
    Object.entries(typeof configs === "string" ? { m: configs } : configs).map(([name, text]) => ({
      name,
      text,
      entries,
    })),
  );
const errorsOf = (repository, options) =>
  checkRepository(repository, options).problems.filter(({ severity }) => severity === "error");
const tensors = (input, output = "1") =>
  `input { name: "I" data_type: TYPE_FP32 dims: [${input}] }\noutput { name: "O" data_type: TYPE_FP32 dims: [${output}] }\n`;
const ensembleOf = (model, key = "I", value = "I") =>
  `platform: "ensemble"\n${tensors("3, 8, 8")}ensemble_scheduling { step {\nmodel_name: "${model}"\nmodel_version: -1\ninput_map { key: "${key}" value: "${value}" }\noutput_map { key: "O" value: "O" } } }`;

test.each(VERDICTS)("checkRepository agrees with Triton on %s", (_, rule, configs) => {
  const repository = repositoryOf(configs);
  expect([...new Set(errorsOf(repository).map((problem) => problem.rule))]).toEqual(rule ? [rule] : []);
  if (rule) expect(() => requireLoadable(repository, ["m"])).toThrow(/^\w\/config.pbtxt:\d+:\d+: /);
  else requireLoadable(repository, ["m"]);
});

test("checkRepository reports every error in one pass, each at its own field", () => {
  const text = `name: "other"
backend: "identity"
max_batch_sise: 8
input { name: "I" data_type: TYPE_FP32 dims: [0] }
dynamic_batching { preferred_batch_size: [4, 16] }
instance_group [ {}, { kind: KIND_CPU gpus: 0 } ]`;
  expect(errorsOf(repositoryOf(text)).map(({ line, column, rule }) => `${line}:${column} ${rule}`)).toEqual([
    "1:1 model-layout",
    "3:1 config-syntax",
    "4:40 tensor-or-device-invalid",
    "5:46 batcher-invalid",
    "6:39 tensor-or-device-invalid",
  ]);
});

test.each([
  ["a mistyped model", { m: ensembleOf("detecter"), detector: "backend: 'identity'" }, 5, /Did you mean "detector"/],
  [
    "a mistyped key",
    { m: ensembleOf("a", "i"), a: `backend: "identity" ${tensors("3, 8, 8")}` },
    7,
    /Did you mean "I"/,
  ],
  ["HWC against CHW", { m: ensembleOf("a"), a: `backend: "identity" ${tensors("8, 8, 3")}` }, 7, /HWC/],
  ["a step that does not parse", { m: ensembleOf("a"), a: "\n\ninput {" }, 3, /missing/],
])("checkRepository gives one error, with a useful fix, for %s", (_, configs, line, fix) => {
  expect(errorsOf(repositoryOf(configs))).toMatchObject([{ line, fix: expect.stringMatching(fix) }]);
});

test("checkRepository sees a swapped key and value", () => {
  const configs = {
    m: ensembleOf("a", "I", "image"),
    a: `backend: "identity" ${tensors("3, 8, 8").replace('"I"', '"image"')}`,
  };
  expect(errorsOf(repositoryOf(configs)).map(({ fix }) => fix)).toContainEqual(expect.stringContaining("swap them"));
});

test.each([
  ["no backend", "max_batch_size: 1"],
  ["an absent version", "backend: 'identity' version_policy { specific { versions: 2 } }"],
  [
    "an absent label file",
    "backend: 'identity' output { name: 'O' data_type: TYPE_FP32 dims: 1 label_filename: 'l.txt' }",
  ],
  [
    "a step with no version",
    { m: ensembleOf("a").replace("model_version: -1", ""), a: `backend: "identity" ${tensors("3, 8, 8")}` },
  ],
  ["a Python step that lists no tensors", { m: ensembleOf("a"), a: "backend: 'python'" }],
])("%s is an error only where the model's files are there to tell", (_, configs) => {
  const withFiles = parseRepository(
    repositoryOf(configs).sources.map((source) => ({ ...source, python: [{ file: "f", text: "" }] })),
  );
  expect([checkRepository(withFiles).ok, checkRepository(repositoryOf(configs, [])).ok]).toEqual([false, true]);
});

test("tensors that a backend fills in are no error, unless the server is told not to", () => {
  const { sources } = repositoryOf({ m: ensembleOf("a"), a: "backend: 'tensorrt' input { name: 'I' }" });
  expect(errorsOf(parseRepository(sources))).toEqual([]);
  expect(errorsOf(parseRepository(sources.map((source) => ({ ...source, autoComplete: false }))))).toHaveLength(3);
});

test("version folders that are absent or misnamed are reported, once for a checkout of configs alone", () => {
  const found = (...entries) =>
    checkRepository(
      parseRepository(
        entries.map((list, index) => ({ name: `m${index}`, text: "backend: 'identity'", entries: list })),
      ),
    ).problems.map(({ model, severity }) => `${model} ${severity}`);
  expect(found([], [])).toEqual(["m0 note"]);
  expect(found(["1/"], [])).toEqual(["m1 warning"]);
  expect(found(["1/"], ["01/"])).toEqual(["m1 error"]);
});

const limited = (global) => `instance_group { rate_limiter { resources { name: "r" count: 2 global: ${global} } } }`;
test.each([
  ["instance_group { kind: KIND_GPU gpus: 3 }", { gpus: 4 }, { gpus: 3 }],
  ["instance_group { kind: KIND_GPU }", {}, { gpus: 0 }],
  ["instance_group { gpus: 1 }", {}, { gpus: 1 }],
  ["max_batch_size: 8", { engineMaxBatch: new Map([["m", 8]]) }, { engineMaxBatch: new Map([["m", 7]]) }],
  [limited(true) + limited(false), {}, { rateLimit: true }],
  [limited(false), { rateLimit: true, rateLimitResources: ["r:2"] }, { rateLimit: true, rateLimitResources: ["r:1"] }],
  [limited(false), { rateLimit: true }, { rateLimit: true, rateLimitResources: ["other:2"] }],
])("%s loads with %j and not with %j", (text, good, bad) => {
  const repository = repositoryOf(`backend: "identity" ${text}`);
  expect([errorsOf(repository, good).length, errorsOf(repository, bad).length]).toEqual([0, 1]);
});

test("a comment or an option suppresses a warning, and never an error", () => {
  const found = (comment, options) => {
    const { problems, suppressed } = checkRepository(
      repositoryOf(`${comment}\nbackend: "mine" max_batch_size: -1`),
      options,
    );
    return [suppressed, ...problems.map(({ rule }) => rule)];
  };
  expect(found("")).toEqual([0, "model-backend", "batcher-invalid"]);
  expect(found("# tritonsim-ignore batcher-invalid, model-backend: it is ours")).toEqual([1, "batcher-invalid"]);
  expect(found("", { ignore: ["model-backend", "batcher-invalid"] })).toEqual([1, "batcher-invalid"]);
  expect(found("# tritonsim-ignore model-bakend")).toEqual([
    0,
    "unknown-suppression",
    "model-backend",
    "batcher-invalid",
  ]);
});

test("requireLoadable looks only at the models that it is asked about, and their steps", () => {
  const repository = parseRepository({ good: "backend: 'python'", broken: "{", outer: ensembleOf("broken") });
  requireLoadable(repository, ["good"]);
  expect(() => requireLoadable(repository, ["outer"])).toThrow(/^broken\/config.pbtxt:1:1/);
  expect(() => requireLoadable(repository, ["god"])).toThrow(/Cannot find the model "god"/);
});

test("checkRepository locates every problem in generated and damaged repositories", () => {
  const known = fc.constantFrom(
    ...VERDICTS.flatMap(([, , configs]) => (typeof configs === "string" ? configs : Object.values(configs))),
  );
  const text = fc.oneof(
    known,
    mutated(known),
    configText,
    configText.map((rest) => `backend: "python" ${rest}`),
  );
  const options = {
    gpus: 2,
    hostCores: 2,
    cameras: 9,
    fps: 1,
    sloMs: 1,
    linkGbps: 1,
    sharedMemoryMb: 1,
    rateLimit: true,
  };
  fc.assert(
    fc.property(fc.record({ m: text, a: text, b: text }), fc.constantFrom({}, options), (configs, given) => {
      const { problems } = checkRepository(repositoryOf(configs), given);
      return problems.every(
        ({ model, line, column, fix }) => fix && column >= 1 && line >= 1 && line <= configs[model].split("\n").length,
      );
    }),
    { numRuns: 700 },
  );
});

test("checkRepository stops at the limit of errors for one model", () => {
  const groups = (count) => repositoryOf(`backend: "identity" ${"instance_group { profile: '0' }".repeat(count)}`);
  expect([errorsOf(groups(MAX_PROBLEMS)).length, errorsOf(groups(MAX_PROBLEMS + 1)).length]).toEqual([
    MAX_PROBLEMS,
    MAX_PROBLEMS,
  ]);
});

test.each([
  ["warnings", MAX_PROBLEMS, (count) => `model_repository_agents { ${"agents {}".repeat(count)} }`],
  ["unknown suppressions", 10, (count) => "# tritonsim-ignore nothing\n".repeat(count)],
])("checkRepository stops at the limit of %s for one model", (_, limit, make) => {
  const found = (count) => checkRepository(repositoryOf(`backend: "identity" ${make(count)}`)).problems.length;
  expect([limit - 1, limit, limit + 1].map(found)).toEqual([limit - 1, limit, limit]);
});

test("the GPUs that a config names are taken to exist, up to 64", () => {
  const errors = (gpu) => errorsOf(repositoryOf(`backend: "identity" instance_group { kind: KIND_GPU gpus: ${gpu} }`));
  expect([errors(63), errors(64)]).toMatchObject([[], [{ message: expect.stringContaining("GPU 64") }]]);
});

test("a mistyped step is matched against up to 300 other models", () => {
  const fixAmong = (length) => {
    const others = Array.from({ length }, (_, index) => [index ? `m${index}` : "detector", "backend: 'identity'"]);
    return errorsOf(repositoryOf({ m: ensembleOf("detecter"), ...Object.fromEntries(others) }))[0].fix;
  };
  expect([fixAmong(300), fixAmong(301)]).toEqual(['Did you mean "detector"?', expect.stringMatching(/^Add it/)]);
});

test("damaged suppressions and placeholders give located problems, and never hide an error", () => {
  const template = `# tritonsim-ignore batcher-invalid, batching-off: why\nbackend: "\${b}" instance_group { count: \${n} }`;
  fc.assert(
    fc.property(mutated(fc.constant(template), [..."#,: \t\n{}$-"]), (damaged) => {
      const text = `dynamic_batching { preferred_batch_size: 0 }\n${damaged}`;
      const { ok, problems } = checkRepository(parseRepository([{ name: "m", text, placeholders: [["n", "2"]] }]));
      return !ok && problems.every(({ line, fix }) => fix && line >= 1 && line <= text.split("\n").length);
    }),
    { numRuns: 500 },
  );
});

test("checkRepository follows a pipeline of as many models as the limit, and refuses a longer one", () => {
  const leaf = `backend: "identity" ${tensors("3, 8, 8")} max_batch_size: 2
    dynamic_batching { max_queue_delay_microseconds: 200000 }`;
  const nested = (length) =>
    repositoryOf(
      Object.fromEntries(
        Array.from({ length }, (_, index) => [`m${index}`, index === 0 ? leaf : ensembleOf(`m${index - 1}`)]),
      ),
    );
  expect(checkRepository(nested(MAX_REACHED)).problems).toMatchObject([{ model: "m0", rule: "queue-delay-budget" }]);
  expect(() => errorsOf(nested(MAX_REACHED + 1))).toThrow(/^m500\/config.pbtxt:1: .*limit of 500 models/);
});

sharedTest("among the real repositories, only those with a known fault are refused", () => {
  const root = join(SHARED, "corpus");
  const folders = readdirSync(root, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const refused = folders.flatMap(({ name }) => {
    const rules = new Set(errorsOf(readRepository(join(root, name))).map(({ rule }) => rule));
    return rules.size > 0 ? `${name}: ${[...rules].join(" ")}` : [];
  });
  expect(folders).toHaveLength(55);
  expect(refused.sort()).toEqual([
    "cosyvoice3: unfilled-placeholder",
    "model-analyzer-output: model-layout",
    "ocr-trt: model-layout config-syntax",
    "precision-variants: ensemble-invalid-field model-backend",
    "triton-notes-dali: ensemble-invalid-field",
    "trtllm-inflight-batcher: unfilled-placeholder",
    "yolov5-optimization: model-layout",
  ]);
});
