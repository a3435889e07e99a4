/** Cases small enough to work out by hand. Each takes the module under test, so that it can be given a faulty one. */
import { expect } from "vitest";

const greys = (width, levels) => ({
  width,
  height: levels.length / width,
  order: "rgb",
  data: Uint8Array.from(levels.flatMap((level) => [level, level, level])),
});
const firstChannel = ({ data }) => [...data].filter((_, at) => at % 3 === 0);
const tensor = (shape, values) => ({ shape, data: Float32Array.from(values) });

export const WORKED_CASES = {
  "a BGR pixel becomes red, green and blue planes between 0 and 1"({ preprocess, DETECTOR_INPUT }) {
    const pixel = { width: 1, height: 1, order: "bgr", data: Uint8Array.of(0, 51, 255) };
    const batch = preprocess([pixel], { ...DETECTOR_INPUT, width: 2, height: 1 });
    expect(batch).toEqual(tensor([1, 3, 1, 2], [1, 1, 0.2, 0.2, 0, 0]));
  },

  "doubling a row samples a quarter of a pixel to each side of every centre"({ resizeLinear, resizeAntialiased }) {
    for (const resize of [resizeLinear, resizeAntialiased]) {
      const doubled = resize(greys(4, [0, 80, 160, 240]), { width: 8, height: 1 });
      expect(firstChannel(doubled)).toEqual([0, 20, 60, 100, 140, 180, 220, 240]);
    }
  },

  "shrinking to a third reads one pixel in three, unless it is antialiased"({ resizeLinear, resizeAntialiased }) {
    const row = greys(3, [70, 0, 70]);
    expect(firstChannel(resizeLinear(row, { width: 1, height: 1 }))).toEqual([0]);
    // The weights are 2/7, 3/7 and 2/7.
    expect(firstChannel(resizeAntialiased(row, { width: 1, height: 1 }))).toEqual([40]);
  },

  "x scales by the frame's width and y by its height"({ toCorners }) {
    expect(toCorners([0.5, 0.25, 0.5, 0.25], { width: 200, height: 80 })).toEqual([50, 10, 150, 30]);
  },

  "each class is scored on its own, so one query can have two labels"({ decodeDetections }) {
    const output = { logits: tensor([1, 3], [Math.log(3), -5, Math.log(7)]), boxes: tensor([1, 4], [0.5, 0.5, 1, 1]) };
    expect(decodeDetections(output, { width: 4, height: 4 }, 0.5)).toEqual([
      { box: [0, 0, 4, 4], confidence: expect.closeTo(7 / 8, 6), label: 2 },
      { box: [0, 0, 4, 4], confidence: expect.closeTo(3 / 4, 6), label: 0 },
    ]);
  },

  async "a crop holds the original frame's pixels"({ postprocess, REID_INPUT }) {
    // Stripes one pixel wide, which would not survive the resize to 640x640.
    const frame = greys(
      1280,
      Array.from({ length: 1280 }, (_, x) => (x % 2) * 255),
    );
    const output = { logits: tensor([1, 1, 1], [5]), boxes: tensor([1, 1, 4], [0.25, 0.5, 1 / 512, 1]) };
    const reidInput = { ...REID_INPUT, width: 4, height: 1, mean: [0, 0, 0], std: [1, 1, 1] };
    const seen = [];
    const describe = ({ data }) => {
      seen.push(...data.subarray(0, 4));
      return tensor([1, 1], [1]);
    };
    await postprocess([frame], output, describe, { reidInput });
    // The box runs from 318.75 to 321.25, and so touches the columns 318 to 321.
    expect(seen).toEqual([0, 1, 0, 1]);
  },

  "a crop keeps its frame's colour order"({ crop }) {
    const frame = { width: 2, height: 1, order: "bgr", data: Uint8Array.of(1, 2, 3, 4, 5, 6) };
    expect(crop(frame, [1, 0, 2, 1])).toEqual({ width: 1, height: 1, order: "bgr", data: Uint8Array.of(4, 5, 6) });
  },

  "a descriptor gets unit length, and zero stays zero"({ l2Normalise }) {
    expect(l2Normalise(Float32Array.of(3, -4))).toEqual(Float32Array.of(0.6, -0.8));
    expect(l2Normalise(Float32Array.of(0, 0))).toEqual(Float32Array.of(0, 0));
  },
};
