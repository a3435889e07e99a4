import { blankImage, checkImage, type Image, type Size } from "./image.ts";
import { roundHalfToEven } from "./rounding.ts";

/** OpenCV's weights have 11 fractional bits. */
const ONE = 2048;

/**
 * Four numbers for each output position on an axis: two source positions and their weights. Past an edge OpenCV gives a
 * column's whole weight to one tap but leaves a row's split over two, and the two round differently.
 */
function taps(from: number, to: number, axis: "columns" | "rows"): Int32Array {
  const table = new Int32Array(to * 4);
  const scale = 1 / (to / from);
  const clamp = (index: number) => Math.min(Math.max(index, 0), from - 1);
  for (let index = 0; index < to; index++) {
    const position = Math.fround((index + 0.5) * scale - 0.5);
    const first = Math.floor(position);
    const pinned = axis === "columns" && (first < 0 || first >= from - 1);
    const fraction = pinned ? 0 : Math.fround(position - first);
    table[index * 4] = clamp(first);
    table[index * 4 + 1] = clamp(first + 1);
    table[index * 4 + 2] = roundHalfToEven(Math.fround(1 - fraction) * ONE);
    table[index * 4 + 3] = roundHalfToEven(fraction * ONE);
  }
  return table;
}

/** Blends four source pixels into each pixel of one output row, dropping low bits at the steps where OpenCV does. */
function blendRow(
  above: Uint8Array,
  below: Uint8Array,
  aboveWeight: number,
  belowWeight: number,
  columns: Int32Array,
  row: Uint8Array,
): void {
  for (let tap = 0, at = 0; tap < columns.length; tap += 4) {
    const left = (columns[tap] ?? 0) * 3;
    const right = (columns[tap + 1] ?? 0) * 3;
    const leftWeight = columns[tap + 2] ?? 0;
    const rightWeight = columns[tap + 3] ?? 0;
    for (let channel = 0; channel < 3; channel++) {
      const upper =
        Math.imul(above[left + channel] ?? 0, leftWeight) + Math.imul(above[right + channel] ?? 0, rightWeight);
      const lower =
        Math.imul(below[left + channel] ?? 0, leftWeight) + Math.imul(below[right + channel] ?? 0, rightWeight);
      row[at++] = ((Math.imul(upper >> 4, aboveWeight) >> 16) + (Math.imul(lower >> 4, belowWeight) >> 16) + 2) >> 2;
    }
  }
}

/** Stretches an image as `cv2.resize` does with `INTER_LINEAR`, byte for byte. Shrinking is not antialiased. */
export function resizeLinear(image: Image, size: Size): Image {
  checkImage(image);
  const resized = blankImage(size, image.order);
  const columns = taps(image.width, size.width, "columns");
  const rows = taps(image.height, size.height, "rows");
  const rowOf = ({ data, width }: Image, y: number) => data.subarray(y * width * 3, (y + 1) * width * 3);
  for (let y = 0; y < size.height; y++) {
    const [above = 0, below = 0, aboveWeight = 0, belowWeight = 0] = rows.subarray(y * 4, y * 4 + 4);
    blendRow(rowOf(image, above), rowOf(image, below), aboveWeight, belowWeight, columns, rowOf(resized, y));
  }
  return resized;
}
