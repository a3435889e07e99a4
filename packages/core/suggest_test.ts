import { expect, test } from "vitest";
import { suggestName } from "./suggest.ts";

test("suggestName() offers the nearest name, or the list when none is near", () => {
  expect(suggestName("rt_detr", ["reid", "rt-detr"])).toBe('Did you mean "rt-detr"?');
  expect(suggestName("yolo", ["reid", "rt-detr"])).toBe("Use one of: reid, rt-detr");
});
