import { blankImage, checkImage, type Image, type Size } from "./image.ts";

/** A box's corners in pixels. */
export type Box = readonly [left: number, top: number, right: number, bottom: number];

/** Turns RT-DETR's centre x, centre y, width and height, as shares of the frame, into corners, in float32. */
export function toCorners(relative: Iterable<number>, { width, height }: Size): Box {
  const [x = Number.NaN, y = Number.NaN, boxWidth = Number.NaN, boxHeight = Number.NaN] = relative;
  const { fround } = Math;
  const edge = (centre: number, extent: number, pixels: number) => fround(fround(centre + fround(extent / 2)) * pixels);
  return [edge(x, -boxWidth, width), edge(y, -boxHeight, height), edge(x, boxWidth, width), edge(y, boxHeight, height)];
}

/** The part of a box that lies inside the frame, or `undefined` if that is empty or a corner is NaN. */
export function clipBox(box: Box, { width, height }: Size): Box | undefined {
  const clip = (value: number, limit: number) => Math.min(Math.max(value, 0), limit);
  const clipped: Box = [clip(box[0], width), clip(box[1], height), clip(box[2], width), clip(box[3], height)];
  return clipped[2] > clipped[0] && clipped[3] > clipped[1] ? clipped : undefined;
}

/** Copies every pixel that a box touches. */
export function crop(image: Image, box: Box): Image {
  checkImage(image);
  const inside = clipBox(box, image);
  if (!inside) throw new RangeError(`Cannot crop [${box.join(", ")}]: none of it is in ${image.width}x${image.height}`);
  const [left, top] = [Math.floor(inside[0]), Math.floor(inside[1])];
  const part = blankImage({ width: Math.ceil(inside[2]) - left, height: Math.ceil(inside[3]) - top }, image.order);
  for (let y = 0; y < part.height; y++) {
    const start = ((top + y) * image.width + left) * 3;
    part.data.set(image.data.subarray(start, start + part.width * 3), y * part.width * 3);
  }
  return part;
}

/** The area that two boxes share, over the area that they cover: 1 for equal boxes, 0 for separate or empty ones. */
export function boxIou(a: Box, b: Box): number {
  const area = ([left, top, right, bottom]: Box) => Math.max(right - left, 0) * Math.max(bottom - top, 0);
  const shared = area([Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])]);
  return shared === 0 ? 0 : shared / (area(a) + area(b) - shared);
}
