import { blankImage, checkImage, type Image, type Size } from "./image.ts";

/** Pillow's weights have 22 fractional bits. */
const BITS = 22;

/** The source positions under one output position's triangle, from `first` on. */
interface Window {
  first: number;
  weights: number[];
}

function windows(from: number, to: number): Window[] {
  const scale = from / to;
  const radius = Math.max(1, scale);
  return Array.from({ length: to }, (_, index) => {
    const centre = (index + 0.5) * scale;
    const first = Math.max(Math.trunc(centre - radius + 0.5), 0);
    const end = Math.min(Math.trunc(centre + radius + 0.5), from);
    const heights = Array.from({ length: end - first }, (_, tap) =>
      Math.max(0, 1 - Math.abs((first + tap - centre + 0.5) * (1 / radius))),
    );
    const total = heights.reduce((sum, height) => sum + height, 0);
    return { first, weights: heights.map((height) => Math.trunc(0.5 + (height / total) * 2 ** BITS)) };
  });
}

/** Resizes the rows and writes them as columns, so that doing it twice resizes both ways. */
function resizeRowsAndTranspose({ width, height, order, data }: Image, newWidth: number): Image {
  const turned = blankImage({ width: height, height: newWidth }, order);
  const table = windows(width, newWidth);
  for (let y = 0; y < height; y++) {
    table.forEach(({ first, weights }, x) => {
      for (let channel = 0; channel < 3; channel++) {
        const start = (y * width + first) * 3 + channel;
        let sum = 1 << (BITS - 1);
        for (let tap = 0; tap < weights.length; tap++) sum += (data[start + tap * 3] ?? 0) * (weights[tap] ?? 0);
        turned.data[(x * height + y) * 3 + channel] = Math.min(sum >> BITS, 255);
      }
    });
  }
  return turned;
}

/** Stretches an image as Pillow's `resize` does with `BILINEAR`, byte for byte. Shrinking averages every pixel in. */
export function resizeAntialiased(image: Image, size: Size): Image {
  checkImage(image);
  return resizeRowsAndTranspose(resizeRowsAndTranspose(image, size.width), size.height);
}
