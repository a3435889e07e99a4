/** Holds a Python model to laws. Run it in the clone, with NumPy and OpenCV in `python3` or `TRITONSIM_PYTHON`. */
import assert from "node:assert";
import { assertLaw, assertLaws, assertMatchesReference, loadModel } from "tritonsim/testing";

const model = await loadModel("model_repository", "detect_preprocessing");
try {
  const { image } = await model.infer({ image: { shape: [1, 1, 1, 3], data: [0, 0, 255] } });
  assert.deepEqual([image?.shape, image?.data[0]], [[1, 3, 640, 640], 1]);

  const brief = { runs: 1 };
  await assertLaws(model, { ...brief, skip: ["same-twice"] });
  await assertMatchesReference(model, { name: "stretch" }, brief);
  await assertLaw(model, ({ outputs }) => outputs.image?.data.every((value) => value >= 0 && value <= 1), brief);
} finally {
  await model.close();
}
