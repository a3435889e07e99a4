import { checkImage, type Image, toColourOrder } from "./image.ts";
import type { DescribedDetection } from "./single_mode.ts";
import { checkShape, type Tensor } from "./tensor.ts";

/** Frames of one size as an ensemble's `raw_image`: BGR bytes, [frames, height, width, 3]. */
export function toRawImage(frames: readonly Image[]): Tensor<Uint8Array> {
  const [first] = frames;
  if (!first) throw new RangeError("Cannot make a request of no frames");
  checkImage(first);
  const { width, height } = first;
  const data = new Uint8Array(frames.length * first.data.length);
  frames.forEach((frame, index) => {
    if (frame.width !== width || frame.height !== height) {
      throw new RangeError(`Cannot put a ${frame.width}x${frame.height} frame in a request of ${width}x${height}`);
    }
    data.set(toColourOrder(frame, "bgr").data, index * first.data.length);
  });
  return { shape: [frames.length, height, width, 3], data };
}

/** Splits an ensemble's outputs, looked up by name, into each frame's detections: the form that single mode gives. */
export function splitByFrame(output: (name: string) => Tensor<ArrayLike<number>> | undefined): DescribedDetection[][] {
  const read = (name: string, shape: number[]) => {
    const tensor = output(name);
    if (!tensor) throw new RangeError(`Cannot read the response: it has no output "${name}"`);
    checkShape(name, tensor, shape);
    return Float32Array.from(tensor.data);
  };
  const counts = [...read("detection_counts_out", [-1, 1])];
  const total = counts.reduce((sum, count) => sum + count, 0);
  const boxes = read("detection_boxes_out", [total, 4]);
  const confidences = read("detection_confidences_out", [total, 1]);
  const labels = read("detection_labels_out", [total, 1]);
  const descriptors = read("descriptors_out", [total, -1]);
  const size = descriptors.length / total;
  const rows = Array.from(confidences, (confidence, row): DescribedDetection => {
    const [left = 0, top = 0, right = 0, bottom = 0] = boxes.subarray(row * 4, row * 4 + 4);
    const descriptor = descriptors.slice(row * size, (row + 1) * size);
    return { box: [left, top, right, bottom], confidence, label: labels[row] ?? 0, descriptor };
  });
  return counts.map((count) => rows.splice(0, count));
}
