import fc from "fast-check";
import { expect, test } from "vitest";
import { mutated } from "../config/testdata/arbitraries.ts";
import { scanPython } from "./python.ts";

const PARAMETERS = new Map([["callee", { string_value: "reid" }]]);
const scan = (...texts) =>
  scanPython(
    texts.map((text, index) => ({ file: `${index}.py`, text })),
    PARAMETERS,
    new Set(["reid", "ocr"]),
  );
const request = (name) =>
  `pb_utils.InferenceRequest(\n  inputs=[f(a, b)],\n  model_name=${name},\n  requested_output_names=["ocr"])\n`;

const CASES = [
  ["a literal, even of an absent model", [request("'absent'")], ["absent"]],
  ["a constant in another file", [request("names.CALLEE"), 'CALLEE: str = "reid"  # not "ocr"'], ["reid"]],
  [
    "an attribute set from a constant",
    [
      `NAME = "reid"\nclass M:\n  def initialize(self):\n    self.name = NAME\n  def execute(self):\n    ${request("self.name")}`,
    ],
    ["reid"],
  ],
  [
    "a config parameter",
    [
      `self.name = config["parameters"].get("callee", {"string_value": "ocr"})["string_value"]\n${request("self.name")}`,
    ],
    ["reid"],
  ],
  ["a default from the environment", [`NAME = os.environ.get("NAME", "ocr")\n${request("NAME")}`], ["ocr"]],
  ["a choice", [request('"reid" if kind == "person" else "ocr"')], ["reid", "ocr"]],
  ["a loop", [`for name in ["reid", "ocr"]:\n  ${request("name")}`], ["reid", "ocr"]],
  [
    "a helper's arguments",
    [
      `def call(self, x, name="reid"):\n  ${request("name")}`,
      'self.call(1)\nself.call(2, "ocr")\nself.call(3, name="third")',
    ],
    ["reid", "ocr", "third"],
  ],
  [
    "a class's argument",
    [
      `class Client:\n  def __init__(self, name):\n    self.target = name\n  def run(self):\n    ${request("self.target")}`,
      'Client("ocr")',
    ],
    ["ocr"],
  ],
  ["a name built at run time", [request('f"reid{size}"')], []],
  ["a name that is joined", [request('"reid" + size')], []],
  ["a name from the request", [`name = get(request, "MODEL").as_numpy()[0]\n${request("name")}`], []],
];

test.each(CASES)("scanPython follows %s", (_, texts, targets) => {
  expect(scan(...texts).calls.map((call) => call.targets)).toEqual([targets]);
});

test("scanPython passes over comments and strings, and locates the calls", () => {
  const text = `"""${request('"a"')}.async_exec()"""\n# InferenceRequest(model_name="b")\ns = 'it\\'s # InferenceRequest('\n${request('"reid"')}`;
  expect(scan(text)).toMatchObject({ calls: [{ file: "0.py", line: 8, targets: ["reid"] }], overlapped: false });
  expect(scan("await request.async_exec()").overlapped).toBe(true);
});

test("scanPython ends on damaged code, with calls on lines that exist", () => {
  const texts = mutated(fc.constantFrom(...CASES.map(([, files]) => files.join("\n"))), [
    ..."()[]'\"\\#\n=,.$",
    '"""',
    "def ",
    "class ",
  ]);
  fc.assert(
    fc.property(texts, (text) => scan(text).calls.every(({ line }) => line >= 1 && line <= text.split("\n").length)),
    { numRuns: 2000 },
  );
});

test("scanPython finds up to 200 calls, even where their variables go in a circle", () => {
  const found = (count) => scan(`a = b\nb = a\n${request("a")}`.repeat(count)).calls.length;
  expect([199, 200, 201, 1000].map(found)).toEqual([199, 200, 200, 200]);
});

const lines = (length, line) => Array.from({ length }, (_, index) => `${line(index)}\n`).join("");

test.each([
  ["arguments of a call", 30, (n) => `InferenceRequest(${"0, ".repeat(n - 1)}model_name="reid")`],
  ["characters of an expression", 4000, (n) => `name =${'"reid"'.padStart(n)}\n${request("name")}`],
  ["assignments to a variable", 50, (n) => `${lines(n - 1, () => "a = 0")}a = "reid"\n${request("a")}`],
  // Each link counts twice among the 50 expressions: as a name and as its value.
  [
    "variables in a chain",
    25,
    (n) => `v0 = "reid"\n${lines(n - 1, (i) => `v${i + 1} = v${i}`)}${request(`v${n - 1}`)}`,
  ],
  [
    "variables looked up in all",
    500,
    (n) => `a = "reid"\n${request("[b, c, d]").repeat(166)}${request("b").repeat(n - 499)}${request("a")}`,
  ],
])("scanPython follows the limit of %s, %d, and gives up past it", (_, limit, make) => {
  const lastTargets = (size) => scan(make(size)).calls.at(-1).targets;
  expect([limit, limit + 1].map(lastTargets)).toEqual([["reid"], []]);
});
