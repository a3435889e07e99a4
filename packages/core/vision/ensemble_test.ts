import { expect, test } from "vitest";
import { splitByFrame, toRawImage } from "./ensemble.ts";

const pixel = (order) => ({ width: 1, height: 1, order, data: Uint8Array.of(1, 2, 3) });

test("toRawImage sends BGR, and only frames of one size", () => {
  expect(toRawImage([pixel("rgb"), pixel("bgr")])).toEqual({
    shape: [2, 1, 1, 3],
    data: Uint8Array.of(3, 2, 1, 1, 2, 3),
  });
  const wider = { ...pixel("bgr"), width: 2, data: new Uint8Array(6) };
  expect(() => toRawImage([pixel("bgr"), wider])).toThrow("a 2x1 frame in a request of 1x1");
  expect(() => toRawImage([])).toThrow("no frames");
});

const OUTPUTS = {
  detection_counts_out: { shape: [3, 1], data: [1, 0, 1] },
  detection_boxes_out: { shape: [2, 4], data: [1, 2, 3, 4, 5, 6, 7, 8] },
  detection_confidences_out: { shape: [2, 1], data: [0.75, 1] },
  detection_labels_out: { shape: [2, 1], data: [7, 9] },
  descriptors_out: { shape: [2, 2], data: [1, 0, 0, -1] },
};

test("splitByFrame gives each frame its own rows", () => {
  expect(splitByFrame((name) => OUTPUTS[name])).toEqual([
    [{ box: [1, 2, 3, 4], confidence: 0.75, label: 7, descriptor: Float32Array.of(1, 0) }],
    [],
    [{ box: [5, 6, 7, 8], confidence: 1, label: 9, descriptor: Float32Array.of(0, -1) }],
  ]);
});

test("splitByFrame refuses a missing output, and counts that are not the rows'", () => {
  const changed = (change) => () => splitByFrame((name) => ({ ...OUTPUTS, ...change })[name]);
  expect(changed({ descriptors_out: undefined })).toThrow('no output "descriptors_out"');
  expect(changed({ detection_counts_out: { shape: [1, 1], data: [3] } })).toThrow("expected [3, 4]");
});
