import { checkSize, type Image, type Placement, place, type Size } from "./image.ts";
import { type InputFormat, REID_INPUT } from "./preprocess.ts";
import { resizeAntialiased } from "./resize_antialiased.ts";
import { roundHalfToEven } from "./rounding.ts";

/** Where torchvision's `Resize(shorterSide)` and `CenterCrop` put a frame. The longer side is rounded down. */
export function fitCentreCrop(frame: Size, input: Size, shorterSide: number): Placement {
  checkSize(frame);
  const scaled = (side: number) => Math.trunc((shorterSide * side) / Math.min(frame.width, frame.height));
  const offset = (from: number, to: number) => (to >= from ? (to - from) >> 1 : -roundHalfToEven((from - to) / 2));
  const [width, height] = [scaled(frame.width), scaled(frame.height)];
  return { width, height, left: offset(width, input.width), top: offset(height, input.height) };
}

/** Resizes an image's shorter side and cuts out the middle, as torchvision does. What is missing is black. */
export function centreCrop(image: Image, size: Size, shorterSide = 256): Image {
  const fit = fitCentreCrop(image, size, shorterSide);
  return place(resizeAntialiased(image, fit), size, fit);
}

/** The input of torchvision's classifiers: the shorter side to 256, the middle 224, and ImageNet's statistics. */
export const IMAGENET_INPUT: InputFormat = { ...REID_INPUT, width: 224, height: 224, resize: centreCrop };
