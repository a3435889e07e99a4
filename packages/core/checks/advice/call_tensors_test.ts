import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../../../tests/support/mod.ts";
import { readRepository } from "../../files/mod.ts";
import { applySettings, parseRepository } from "../../repository/mod.ts";
import { checkRepository } from "../check.ts";

const model = (input, output) =>
  `backend: "onnxruntime" input { name: "${input}" data_type: TYPE_FP32 dims: 1 } output { name: "${output}" data_type: TYPE_FP32 dims: 1 }`;
const found = (repository) => checkRepository(repository).problems.filter(({ rule }) => rule === "bls-tensor");
const request = (name, inputs, outputs) =>
  `pb_utils.InferenceRequest(model_name=${name},\n  inputs=${inputs}, requested_output_names=${outputs})\n`;
const READ = request('"ocr"', '[pb_utils.Tensor("plate", x["key"])]', '["text"]');

test.each([
  ["right names", READ, []],
  ["another callee's output", READ + request('"reid"', "[]", "['text']"), ["4 text"]],
  [
    "an input made earlier",
    `t = pb_utils.Tensor.from_dlpack("crop", x)\n${request('"reid"', "[t]", "[]")}`,
    ["1 crop"],
  ],
  ["a constant", `OUT = "vector"\nNAMES = [OUT]\n${request('"reid"', "[]", "NAMES")}`, ["1 vector"]],
  ["a name asked of the response", `${READ}pb_utils.get_output_tensor_by_name(reply, "txt")`, ["3 txt"]],
  [
    "a helper's arguments",
    `def call(m, o):\n  ${request("m", "[]", "o")}call("ocr", ["text"])\ncall("reid", ["old"])`,
    ["5 old"],
  ],
  [
    "a variable that later holds its own output",
    `t = Tensor("crops", x)\n${request('"reid"', "[t]", "[]")}t = Tensor("own", y)`,
    [],
  ],
  ["names that are put together", request('"reid"', '[Tensor(f"in{n}", x)]', '["out" + n, *others]'), []],
  [
    "a callee that the text does not name",
    `${READ}${request("pick()", "[]", '["any"]')}get_output_tensor_by_name(r, "any")`,
    [],
  ],
  ["a callee whose backend fills in its tensors", request('"bare"', "[]", '["any"]'), []],
  ["a comment", `${READ}# requested_output_names=["old"]`, []],
])("with %s", (_, text, expected) => {
  const repository = parseRepository([
    { name: "caller", text: model("in", "own").replace("onnxruntime", "python"), python: [{ file: "model.py", text }] },
    { name: "ocr", text: model("plate", "text") },
    { name: "reid", text: model("crops", "descriptors") },
    { name: "bare", text: 'backend: "tensorrt"' },
  ]);
  expect(found(repository).map(({ line, message }) => `${line} ${/"(\w+)"/.exec(message)[1]}`)).toEqual(expected);
});

test("the example pipeline, whose requests are built in a dict, is faulted only once reid's tensors are renamed", () => {
  const repository = readRepository(join(ROOT, "model_repository"));
  expect(found(repository)).toEqual([]);
  const renamed = applySettings(repository, ['reid.output.name="descriptor"', 'reid.input.name="crop"']);
  expect(found(renamed).map(({ fix }) => fix)).toEqual(
    ["crop", "descriptor", "descriptor"].map((name) => `Did you mean "${name}"?`),
  );
});
