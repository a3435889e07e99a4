import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Lexer } from "yaml";
import { ROOT, scratch } from "../../../tests/support/mod.ts";
import { InputError } from "../errors.ts";
import { readArrivals } from "../files/arrivals.ts";
import { readProfile, readScenario } from "../files/documents.ts";
import { formatProfile, parseProfile } from "../profile/file.ts";
import { parseArrivals } from "../scenario/arrivals.ts";
import { parseScenario } from "../scenario/file.ts";

const PROFILE = join(import.meta.dirname, "testdata/version_1.profile.yaml");
const SCENARIO = join(import.meta.dirname, "testdata/version_1.scenario.yaml");

function refusal(parse, text) {
  try {
    return parse(text, "f");
  } catch (error) {
    expect(error).toBeInstanceOf(InputError);
    return `${error.message}\n${error.fix}`;
  }
}

test("a profile of format version 1 opens, and is the same after writing it as YAML or JSON", () => {
  const profile = readProfile(PROFILE);
  expect(profile.models["rt-detr"].infer.ms).toEqual({ 1: 10, 4: 34, 8: 66 });
  for (const name of ["p.yaml", "p.json"]) expect(parseProfile(formatProfile(profile, name))).toEqual(profile);
});

test("a scenario of format version 1 opens, with its paths taken from its own folder", () => {
  expect(readScenario(SCENARIO)).toMatchObject({
    repository: join(ROOT, "model_repository"),
    profile: PROFILE,
    costs: { reid: "1.6+0.4n" },
  });
});

test("a profile that Windows saved reads like a clean one", () => {
  const text = `\ufeff${readFileSync(PROFILE, "utf8").replaceAll("\n", "\r\n")}`;
  const root = scratch({ "8.yaml": text, "16.yaml": Buffer.from(text, "utf16le") });
  for (const name of ["8.yaml", "16.yaml"]) expect(readProfile(join(root, name))).toEqual(readProfile(PROFILE));
});

test.each([
  ["models: {}", /^f:1:1: Missing field "version"\nStart the file with "version: 1"/],
  ["# to do", /^f:1:1: The file is empty/],
  ["```yaml\nversion: 1\n```", /\nRemove the lines with ```/],
  ["version:\u00a01\nmodels: {}", /non-breaking spaces/],
  ['version: 1\rhost: { cores: "4" }', /^f:2:9: .*\nGive a number. In quotes, a number is text/],
  ["version: 2", /^f:1:1: Cannot read format version 2.*\nUpgrade/],
  ["version: 1\nmodels:\n  m:\n    infre: 3", /^f:4:5: Unknown field "models.m.infre"\n.*"infer"/],
  ["version: 1\nmodels:\n  m: { infer: -3 }", /^f:3:8: Cannot use -3 for "models.m.infer"\nGive at least 0/],
  ["version: 1\nmodels:\n  m: { infer: 3 ms }", /^f:3:8: Cannot use "3 ms".*\nWrite a line in n/],
  ["version: 1\nmodels:\n  m: { infer: { ms: 3, spred: 1 } }", /^f:3:24: Unknown field .*\n.*"spread"/],
  ["version: 1\nmodels:\n  m: { infer: { 0: 3 } }", /^f:3:8: .*\nStart at size 1/],
  ["version: 1\nhost: { cores: .nan }", /^f:2:9: Cannot use NaN/],
  ["version: 1\nhost: { gpus: 65 }", /^f:2:9: .*\nGive at most 64/],
  ["version: 1\nhost: { cores: 2,5 }", /^f:2:18: Unknown field "host.5"/],
  ["version: 1\nversion: 1", /^f:2:1: /],
  ["version: 1\n---\nversion: 1", /^f:2:1: A second YAML document/],
  ["version: 1\nmodels:\n  m: { infer: { 1: 3, 01: 5 } }", /^f:3:23: .*\n.*no leading zero/],
  ["version: 1\nmodels:\n  m: { infer: [1, 2] }", /^f:3:8: .*\nGive a number, or text, or a group of fields$/],
  ["version: 1\nmodels:\n  __proto__: { infer: x }", /^f:3:16: Cannot use "x" for "models.__proto__.infer"/],
  ["version: 1\nmodels: &a { m: *a }", /^f:1:1: .*nests more than 32 deep/],
])("a faulty profile is refused at its line, with a fix: %j", (text, message) => {
  expect(refusal(parseProfile, text)).toMatch(message);
});

test.each([
  ["concurrency: 1.5", /\nGive a whole number, or a list$/],
  ["shape: 640x480x3", /\nGive a list of sizes/],
  ["costs: !!omap [m: 3]", /^f:2:1: .*\nGive a group of fields/],
])("a faulty scenario is told the form that it needs: %j", (text, message) => {
  expect(refusal(parseScenario, `version: 1\n${text}`)).toMatch(message);
});

test("a model named __proto__ is an entry like any other", () => {
  const profile = parseProfile("version: 1\nmodels:\n  __proto__: { infer: 3 }");
  expect(Object.entries(parseProfile(formatProfile(profile)).models)).toEqual([["__proto__", { infer: 3 }]]);
});

test.each([
  ["profile", readProfile],
  ["scenario", readScenario],
])("a %s is read up to 4 MiB, and refused past it", (_, read) => {
  const ofSize = (bytes) => join(scratch({ f: "version: 1\n#".padEnd(bytes, "x") }), "f");
  expect(read(ofSize(4 * 2 ** 20)).version).toBe(1);
  expect(() => read(ofSize(4 * 2 ** 20 + 1))).toThrow("limit of 4 MiB");
});

test("a document is read up to 500,000 tokens, and refused past them", () => {
  const head = "version: 1\n";
  const ofTokens = (count) => head + "\n".repeat(count - [...new Lexer().lex(head)].length);
  expect(parseProfile(ofTokens(500_000))).toEqual({ version: 1 });
  expect(() => parseProfile(ofTokens(500_001))).toThrow("limit of 500000 YAML tokens");
});

test("a document is checked down to 32 levels, and refused below them", () => {
  const nested = (depth) => `version: 1\na: ${"[".repeat(depth)}${"]".repeat(depth)}`;
  expect(() => parseProfile(nested(32))).toThrow('Unknown field "a"');
  expect(() => parseProfile(nested(33))).toThrow("nests more than 32 deep");
});

test("a table of rows takes counts up to 100,000", () => {
  const upTo = (count) => `version: 1\nmodels: { e: { stepRows: { m: { weights: { ${count}: 1 } } } } }`;
  expect(parseProfile(upTo(100_000)).models.e.stepRows.m).toEqual({ weights: { 100000: 1 } });
  expect(refusal(parseProfile, upTo(100_001))).toMatch("no count above 100000");
});

const ARRIVALS = `arrival_ms,batch_size,priority,shape,timeout_ms,model,sequence_id
0,1,0,640x480x3,,a,s
12.5,2,1,"1,2",30,,
`;

test("arrivals keep the file's order, and only the time is needed", () => {
  expect(parseArrivals(ARRIVALS)).toEqual([
    { arrivalMs: 0, batchSize: 1, priority: 0, shape: [640, 480, 3], model: "a", sequenceId: "s" },
    { arrivalMs: 12.5, batchSize: 2, priority: 1, shape: [1, 2], timeoutMs: 30 },
  ]);
  expect(parseArrivals("Recorded today\r\n\r\nBatch Size;Arrival ms\r\n2;7,5\r\n;0\r\n")).toEqual([
    { arrivalMs: 7.5, batchSize: 2 },
    { arrivalMs: 0 },
  ]);
});

test.each([
  ["time\n1", /^f:1: Cannot find a column named arrival_ms/],
  ["arrival_ms (s)\n1", /^f:1: Cannot tell the unit of "arrival_ms \(s\)"/],
  ["arrival_ms (ms),timeout_ms [us]\n1,1", /^f:1: Cannot tell the unit of "timeout_ms/],
  ["arrival_ms\n", /^f:1: The file holds no request/],
  ["arrival_ms\n1\n-2", /^f:3: Cannot read "-2"/],
  ["arrival_ms,batch_size\n1,1\n,2", /^f:3: This row has no value/],
  ["arrival_ms,batch_size\n1,0", /^f:2: Cannot use 0 for batch_size\nGive a whole number from 1/],
  ["arrival_ms,shape\n1,big", /^f:2: Cannot read the shape "big"/],
])("faulty arrivals are refused at their line: %j", (text, message) => {
  expect(refusal(parseArrivals, text)).toMatch(message);
});

test.each([
  ["arrival_ms", "arrivalMs", 1e13],
  ["batch_size", "batchSize", 1_000_000],
  ["priority", "priority", Number.MAX_SAFE_INTEGER],
  ["timeout_ms", "timeoutMs", 1e9],
])("an arrival's %s is read up to its limit, and refused past it", (column, field, limit) => {
  const text = (value) => (column === "arrival_ms" ? `${column}\n${value}` : `arrival_ms,${column}\n0,${value}`);
  expect(parseArrivals(text(limit))[0][field]).toBe(limit);
  expect(refusal(parseArrivals, text(limit + 1))).toMatch(`f:2: Cannot use ${limit + 1} for ${column}`);
});

test("a file of arrivals is read up to 128 MiB, and refused past it", () => {
  const path = join(scratch({ f: "" }), "f");
  truncateSync(path, 128 * 2 ** 20);
  expect(() => readArrivals(path)).toThrow("Cannot find a column");
  truncateSync(path, 128 * 2 ** 20 + 1);
  expect(() => readArrivals(path)).toThrow("limit of 128 MiB");
});

test.each([
  ["profile", parseProfile, readFileSync(PROFILE, "utf8"), 300],
  ["scenario", parseScenario, readFileSync(SCENARIO, "utf8"), 300],
  ["list of arrivals", parseArrivals, ARRIVALS, 2000],
])("a mutated or truncated %s gives sound figures, or an error with its line", (_, parse, original, numRuns) => {
  const piece = fc.constantFrom(
    "",
    ..."\"',;:\n{}[]-.0 \t|&*!?#%\0",
    "<<",
    "1e999",
    ".inf",
    "__proto__",
    "!!set ",
    "~",
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(6), fc.nat()), piece), { minLength: 1, maxLength: 3 });
  const splice = (text, [at, length, insert]) => {
    const start = at % (text.length + 1);
    return text.slice(0, start) + insert + text.slice(start + length);
  };
  const isSound = (value) =>
    value instanceof Object ? Object.values(value).every(isSound) : typeof value !== "number" || value >= 0;
  const property = fc.property(edits, (list) => {
    const result = refusal(parse, list.reduce(splice, original));
    if (typeof result === "string") expect(result).toMatch(/^f:\d+/);
    else expect(isSound(result)).toBe(true);
  });
  fc.assert(property, { numRuns });
});
