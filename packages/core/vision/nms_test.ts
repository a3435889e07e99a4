import fc from "fast-check";
import { expect, test } from "vitest";
import { python, pythonTest, pythonTestWith } from "../../../tests/pipeline/python.ts";
import { nms } from "./nms.ts";

/** Crowded boxes on whole pixels. No two scores are equal, since the libraries promise no order for ties. */
const crowds = fc
  .uniqueArray(
    fc.record({
      corner: fc.tuple(fc.nat(30), fc.nat(30)),
      size: fc.tuple(fc.nat(40), fc.nat(40)),
      score: fc.nat(998),
      label: fc.nat(2),
    }),
    { selector: ({ score }) => score, minLength: 1, maxLength: 60, size: "max" },
  )
  .map((all) =>
    all.map(({ corner: [x, y], size: [width, height], score, label }, index) => ({
      box: [x, y, x + width + 1, y + height + 1],
      confidence: (score + 1) / 1000,
      label,
      index,
    })),
  );

/** No IoU of such boxes is within float32's rounding of these. */
const thresholds = fc.constantFrom(0.100003, 0.450003, 0.700003);

async function assertSameKept(library, crowd, options, keywords) {
  const rows = {
    shape: [crowd.length, 6],
    data: crowd.flatMap(({ box, confidence, label }) => [...box, confidence, label]),
  };
  expect(nms(crowd, options).map(({ index }) => index)).toEqual([...(await python(library, rows, keywords)).data]);
}

test("a box goes only for a better one that stays, of its own label unless agnostic", () => {
  const at = (left, confidence, label = 0) => ({ box: [left, 0, left + 10, 10], confidence, label });
  const [best, covered, beyond, other] = [at(0, 0.9), at(3, 0.8), at(6, 0.7), at(0, 0.6, 1)];
  expect(nms([other, beyond, covered, best])).toEqual([best, beyond, other]);
  expect(nms([other, beyond, covered, best], { agnostic: true })).toEqual([best, beyond]);
  expect(nms([other, beyond, covered, best], { iou: 7 / 13, maxDetections: 2 })).toEqual([best, covered]);
});

pythonTest("without classes, nms keeps what OpenCV's NMSBoxes keeps", () =>
  fc.assert(
    fc.asyncProperty(crowds, thresholds, (crowd, iou) =>
      assertSameKept("opencv_nms", crowd, { iou, agnostic: true }, { iou }),
    ),
  ),
);

pythonTestWith("torchvision")("nms keeps what torchvision's nms and batched_nms keep", () =>
  fc.assert(
    fc.asyncProperty(crowds, fc.record({ iou: thresholds, agnostic: fc.boolean() }), (crowd, options) =>
      assertSameKept("torchvision_nms", crowd, options, options),
    ),
    { numRuns: 500 },
  ),
);
