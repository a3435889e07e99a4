/** The RT-DETR and ReID pipeline on one frame, whole and step by step, with made-up answers for the two networks. */
import assert from "node:assert";
import { assertBoxesOverlap, assertCosineClose, assertSameDetections, assertTensorClose } from "tritonsim/testing";
import {
  checkShape,
  clipBox,
  cosineSimilarity,
  crop,
  decodeDetections,
  itemOf,
  l2Normalise,
  postprocess,
  preprocess,
  REID_INPUT,
  roundToFp16,
  runSingleMode,
  sigmoid,
  splitByFrame,
  syntheticScene,
  type Tensor,
  toCorners,
  topK,
  toRawImage,
} from "tritonsim/vision";

const frame = syntheticScene({ width: 320, height: 240 });

// Two queries of two classes. Only the second query's second class is likely, and its box hangs over the right edge.
const logits = { shape: [1, 2, 2], data: Float32Array.of(-9, -9, -9, 2) };
const boxes = { shape: [1, 2, 4], data: Float32Array.of(0.5, 0.5, 0.1, 0.1, 1, 0.5, 0.5, 0.5) };
const raw = Float32Array.of(3, 4);

function detect(inputs: Tensor) {
  checkShape("inputs", inputs, [-1, 3, 640, 640]);
  return { logits, boxes };
}

const [whole = []] = await runSingleMode([frame], { detect, describe: () => ({ shape: [1, 2], data: raw }) });

// The same by its steps: score, box, crop and descriptor.
assert.deepEqual(topK(logits.data, 1), [3]);
const box = clipBox(toCorners(boxes.data.subarray(4), frame), frame);
assert(box);
assertBoxesOverlap([box], [[240, 60, 320, 180]]);
const detection = { box, confidence: sigmoid(2), label: 1 };
assert.deepEqual(decodeDetections({ logits: itemOf(logits, 0), boxes: itemOf(boxes, 0) }, frame, 0.5), [detection]);
const descriptor = l2Normalise(raw);
assertSameDetections(whole, [{ ...detection, descriptor }]);

// ReID is sent a crop of the original frame. Rounding its answer to FP16 hardly turns the descriptor.
const [rounded = []] = await postprocess([frame], { logits, boxes }, (crops) => {
  assertTensorClose(crops, preprocess([crop(frame, box)], REID_INPUT));
  return { shape: [1, 2], data: descriptor.map(roundToFp16) };
});
assertCosineClose([rounded[0]?.descriptor ?? []], [descriptor]);
assert(cosineSimilarity(descriptor, [4, -3]) < 1e-6);

// An ensemble takes the frame's bytes, and its outputs can be read into the same form.
assert.deepEqual(toRawImage([frame]).shape, [1, 240, 320, 3]);
const outputs = new Map([
  ["detection_counts_out", { shape: [1, 1], data: [1] }],
  ["detection_boxes_out", { shape: [1, 4], data: [...box] }],
  ["detection_confidences_out", { shape: [1, 1], data: [detection.confidence] }],
  ["detection_labels_out", { shape: [1, 1], data: [1] }],
  ["descriptors_out", { shape: [1, 2], data: [...descriptor] }],
]);
assertSameDetections(splitByFrame((name) => outputs.get(name))[0] ?? [], whole);
