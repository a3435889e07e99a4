import { blankImage, checkImage, type Image, type Size } from "./image.ts";
import { kernel } from "./kernels.ts";
import { roundHalfToEven } from "./rounding.ts";

/** OpenCV's weights have 11 fractional bits. */
const ONE = 2048;
const TAP_BYTES = 8;

/** Where an output pixel's centre falls on an axis: `fraction` of the way from source pixel `first` to the next. */
function locate(index: number, from: number, to: number): { first: number; fraction: number } {
  const position = Math.fround((index + 0.5) * (1 / (to / from)) - 0.5);
  const first = Math.floor(position);
  return { first, fraction: Math.fround(position - first) };
}

const firstWeight = (fraction: number) => roundHalfToEven(Math.fround(1 - fraction) * ONE);
const secondWeight = (fraction: number) => roundHalfToEven(fraction * ONE);
const clamp = (index: number, length: number) => Math.min(Math.max(index, 0), length - 1);

/** Stretches an image as `cv2.resize` does with `INTER_LINEAR`, byte for byte. Shrinking is not antialiased. */
export function resizeLinear(image: Image, size: Size): Image {
  checkImage(image);
  const resized = blankImage(size, image.order);
  // The kernel's memory holds the taps, two source rows and one output row.
  const rowBytes = image.width * 3;
  const above = size.width * TAP_BYTES;
  const below = above + rowBytes;
  const out = below + rowBytes;
  const { run, memory } = kernel("blendRow", out + size.width * 3);
  const blended = memory.subarray(out, out + size.width * 3);

  const taps = new DataView(memory.buffer);
  for (let x = 0; x < size.width; x++) {
    const { first, fraction } = locate(x, image.width, size.width);
    // Past an edge a column's whole weight goes to one pixel. A row's stays split in two, which rounds differently.
    const share = first < 0 || first >= image.width - 1 ? 0 : fraction;
    taps.setInt32(x * TAP_BYTES, clamp(first, image.width) * 3, true);
    taps.setInt16(x * TAP_BYTES + 4, firstWeight(share), true);
    taps.setInt16(x * TAP_BYTES + 6, secondWeight(share), true);
  }

  const sourceRow = (y: number) => image.data.subarray(y * rowBytes, (y + 1) * rowBytes);
  for (let y = 0; y < size.height; y++) {
    const { first, fraction } = locate(y, image.height, size.height);
    memory.set(sourceRow(clamp(first, image.height)), above);
    memory.set(sourceRow(clamp(first + 1, image.height)), below);
    run(0, above, out, above, firstWeight(fraction), below, secondWeight(fraction));
    resized.data.set(blended, y * blended.length);
  }
  return resized;
}
