import { type Box, clipBox, toCorners } from "./boxes.ts";
import { checkSize, type Size } from "./image.ts";
import { checkShape, itemOf, type Tensor } from "./tensor.ts";

/** How many pairs of query and class RT-DETR keeps for a frame. */
const TOP_K = 300;

/** An object in a frame. */
export interface Detection {
  readonly box: Box;
  readonly confidence: number;
  readonly label: number;
}

/** RT-DETR's raw output: `logits` [queries, classes] and `boxes` [queries, 4], with a leading axis for a batch. */
export interface DetectorOutput {
  readonly logits: Tensor;
  readonly boxes: Tensor;
}

/** The logistic function, rounded to float32. */
export function sigmoid(logit: number): number {
  return Math.fround(1 / (1 + Math.exp(-logit)));
}

/** The indices of the `k` largest values that `accept` lets in, largest first. Ties keep their order; NaN is left out. */
export function topK(values: Float32Array, k: number, accept: (value: number) => boolean = () => true): number[] {
  const entries: { index: number; value: number }[] = [];
  values.forEach((value, index) => {
    if (!Number.isNaN(value) && accept(value)) entries.push({ index, value });
  });
  // Two equal infinities differ by NaN, which sort() takes for a tie.
  return entries
    .sort((a, b) => b.value - a.value)
    .slice(0, k)
    .map(({ index }) => index);
}

/**
 * One frame's RT-DETR detections, best first and clipped: the best 300 pairs of query and class, less those whose confidence is not above
 * the threshold and those whose box is empty. There is no NMS, so one query may appear under several labels.
 */
export function decodeDetections({ logits, boxes }: DetectorOutput, frame: Size, threshold: number): Detection[] {
  const [queries = 0, classes = 0] = logits.shape;
  checkShape("logits", logits, [-1, -1]);
  checkShape("boxes", boxes, [queries, 4]);
  checkSize(frame);
  // The threshold reaches Triton as a float32.
  const floor = Math.fround(threshold);
  // Logits give the order, because a float32 sigmoid is 1 for all above 17.
  return topK(logits.data, TOP_K, (logit) => sigmoid(logit) > floor).flatMap((index) => {
    const box = clipBox(toCorners(itemOf(boxes, Math.floor(index / classes)).data, frame), frame);
    return box ? [{ box, confidence: sigmoid(logits.data[index] ?? 0), label: index % classes }] : [];
  });
}
