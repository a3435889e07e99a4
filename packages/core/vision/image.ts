/** A width and a height in pixels. */
export interface Size {
  readonly width: number;
  readonly height: number;
}

/** The order of a pixel's three bytes. sharp and Pillow decode to RGB, OpenCV to BGR. */
export type ColourOrder = "rgb" | "bgr";

/** A picture as rows of three-byte pixels, top row first. */
export interface Image extends Size {
  readonly order: ColourOrder;
  readonly data: Uint8Array;
}

/** Throws unless the size is whole pixels, at least one each way. */
export function checkSize({ width, height }: Size): void {
  if (Number.isInteger(width) && Number.isInteger(height) && width > 0 && height > 0) return;
  throw new RangeError(`Cannot use a size of ${width}x${height}: both must be whole numbers above 0`);
}

/** Throws unless the image holds three bytes for each of its pixels, in a known order. */
export function checkImage(image: Image): void {
  checkSize(image);
  const { width, height, order, data } = image;
  if (order !== "rgb" && order !== "bgr") {
    throw new RangeError(`Cannot use the colour order ${JSON.stringify(order)}: it must be "rgb" or "bgr"`);
  }
  if (data.length === width * height * 3) return;
  throw new RangeError(`Cannot use ${data.length} bytes as a ${width}x${height} image: it takes ${width * height * 3}`);
}

/** A black image. */
export function blankImage({ width, height }: Size, order: ColourOrder): Image {
  checkSize({ width, height });
  return { width, height, order, data: new Uint8Array(width * height * 3) };
}

/** The same picture with its bytes in the given order. An image already in that order is returned as it is. */
export function toColourOrder(image: Image, order: ColourOrder): Image {
  checkImage(image);
  if (image.order === order) return image;
  const from = image.data;
  const data = new Uint8Array(from);
  for (let at = 0; at < data.length; at += 3) {
    data[at] = from[at + 2] ?? 0;
    data[at + 2] = from[at] ?? 0;
  }
  return { width: image.width, height: image.height, order, data };
}

/** The size to which a frame is resized, and where it then lies on a network's input. A crop lies partly outside. */
export interface Placement extends Size {
  readonly left: number;
  readonly top: number;
}

/** An image on a canvas of one grey level, with its top left corner at `left` and `top`. What hangs over is cut off. */
export function place(image: Image, canvas: Size, { left, top }: Pick<Placement, "left" | "top">, level = 0): Image {
  checkImage(image);
  const placed = blankImage(canvas, image.order);
  placed.data.fill(level);
  const [from, to] = [Math.max(left, 0), Math.min(left + image.width, canvas.width)];
  for (let y = Math.max(top, 0); from < to && y < Math.min(top + image.height, canvas.height); y++) {
    const row = (y - top) * image.width - left;
    placed.data.set(image.data.subarray((row + from) * 3, (row + to) * 3), (y * canvas.width + from) * 3);
  }
  return placed;
}
