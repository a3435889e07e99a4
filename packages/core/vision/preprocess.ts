import { checkSize, type Image, type Size } from "./image.ts";
import { resizeLinear } from "./resize_linear.ts";
import { itemOf, type Tensor } from "./tensor.ts";

/** One number each for red, green and blue. */
export type PerChannel = readonly [red: number, green: number, blue: number];

/** What a network wants its pictures to look like. Each level becomes (level / 255 - mean) / std. */
export interface InputFormat extends Size {
  readonly mean: PerChannel;
  readonly std: PerChannel;
  /** `resizeLinear` or `resizeAntialiased`. */
  readonly resize: (image: Image, size: Size) => Image;
}

/** RT-DETR's input. It is stretched, not letterboxed, and takes no mean or standard deviation. */
export const DETECTOR_INPUT: InputFormat = {
  width: 640,
  height: 640,
  mean: [0, 0, 0],
  std: [1, 1, 1],
  resize: resizeLinear,
};

/** The input of a ReID network that was trained with ImageNet's statistics, as torchreid's are. */
export const REID_INPUT: InputFormat = {
  width: 128,
  height: 256,
  mean: [0.485, 0.456, 0.406],
  std: [0.229, 0.224, 0.225],
  resize: resizeLinear,
};

/** What each of a channel's 256 levels becomes, rounded to float32 after each operation as NumPy does. */
function levelTable(mean: number, std: number): Float32Array {
  const { fround } = Math;
  return Float32Array.from({ length: 256 }, (_, level) => fround(fround(level / 255) - fround(mean)) / fround(std));
}

/** Writes one channel of interleaved pixels as a plane. */
function writePlane(pixels: Uint8Array, offset: number, levels: Float32Array, plane: Float32Array): void {
  for (let at = 0, from = offset; at < plane.length; at++, from += 3) plane[at] = levels[pixels[from] ?? 0] ?? 0;
}

/** Resizes and normalises images of any sizes and colour orders into one RGB batch, [images, 3, height, width]. */
export function preprocess(images: readonly Image[], format: InputFormat = DETECTOR_INPUT): Tensor {
  checkSize(format);
  const { width, height, mean, std, resize } = format;
  const batch = {
    shape: [images.length, 3, height, width],
    data: new Float32Array(images.length * 3 * height * width),
  };
  const tables = [levelTable(mean[0], std[0]), levelTable(mean[1], std[1]), levelTable(mean[2], std[2])];
  images.forEach((image, index) => {
    const { data, order } = resize(image, { width, height });
    tables.forEach((levels, channel) => {
      writePlane(data, order === "rgb" ? channel : 2 - channel, levels, itemOf(itemOf(batch, index), channel).data);
    });
  });
  return batch;
}
