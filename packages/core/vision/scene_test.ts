import { expect, test } from "vitest";
import { syntheticScene } from "./scene.ts";

test("syntheticScene depends on its seed alone", () => {
  const draw = (seed) => syntheticScene({ width: 120, height: 120, seed }).data;
  expect(Buffer.compare(draw(1), draw(1))).toBe(0);
  expect(Buffer.compare(draw(1), draw(2))).not.toBe(0);
});

test("syntheticScene refuses what the stand-in detector could not count", () => {
  for (const detections of [-1, 1.5, 301]) expect(() => syntheticScene({ detections })).toThrow("from 0 to 300");
  expect(syntheticScene({ width: 120, height: 120, detections: 300 }).data).toHaveLength(120 * 120 * 3);
  expect(() => syntheticScene({ height: 119 })).toThrow("at least 120");
});
