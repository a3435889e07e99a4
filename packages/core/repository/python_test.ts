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
  expect(scan(`a = b\nb = a\n${request("a")}`.repeat(1000)).calls).toHaveLength(200);
});
