import type { Box } from "./boxes.ts";
import { checkSize, type Image, type Placement, place, type Size } from "./image.ts";
import type { InputFormat } from "./preprocess.ts";
import { resizeLinear } from "./resize_linear.ts";
import { roundHalfToEven } from "./rounding.ts";

/** A frame's place within a network's input, and how much it was enlarged. */
export interface Letterbox extends Placement {
  readonly gain: number;
}

/** Where Ultralytics' `LetterBox` puts a frame: as large as fits, and centred. An odd pixel of padding comes last. */
export function fitLetterbox(frame: Size, input: Size): Letterbox {
  checkSize(frame);
  checkSize(input);
  const gain = Math.min(input.width / frame.width, input.height / frame.height);
  // Ultralytics fails on a sliver that rounds to no pixel.
  const scaled = (side: number) => Math.max(roundHalfToEven(side * gain), 1);
  const [width, height] = [scaled(frame.width), scaled(frame.height)];
  return { width, height, left: (input.width - width) >> 1, top: (input.height - height) >> 1, gain };
}

/** Resizes an image without stretching it, and pads it with a grey level, as Ultralytics does for a fixed input size. */
export function letterbox(image: Image, size: Size, padding = 114): Image {
  const fit = fitLetterbox(image, size);
  return place(resizeLinear(image, fit), size, fit, padding);
}

/** Takes a box from the network's input back to the frame, and clips it, as Ultralytics' `scale_boxes` does. */
export function undoLetterbox(box: Box, frame: Size, input: Size): Box {
  const { left, top, gain } = fitLetterbox(frame, input);
  const back = (edge: number, padding: number, limit: number) => Math.min(Math.max((edge - padding) / gain, 0), limit);
  const { width, height } = frame;
  return [back(box[0], left, width), back(box[1], top, height), back(box[2], left, width), back(box[3], top, height)];
}

/** The input of Ultralytics' detectors. */
export const YOLO_INPUT: InputFormat = { width: 640, height: 640, mean: [0, 0, 0], std: [1, 1, 1], resize: letterbox };
