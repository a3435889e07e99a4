import { checkSize, type Image, type Size } from "./image.ts";
import { kernel } from "./kernels.ts";
import { resizeLinear } from "./resize_linear.ts";
import { itemOf, type Tensor } from "./tensor.ts";

/** One number each for red, green and blue. */
export type PerChannel = readonly [red: number, green: number, blue: number];

/** What a network wants its pictures to look like. Each level becomes (level / 255 - mean) / std. */
export interface InputFormat extends Size {
  readonly mean: PerChannel;
  readonly std: PerChannel;
  /** Brings an image to the size: `resizeLinear`, `resizeAntialiased` or `letterbox`, say. */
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

const LEVELS = 256;

/** What each of a channel's levels becomes, rounded to float32 after each operation as NumPy does. */
function levelTable(mean: number, std: number): Float32Array {
  const { fround } = Math;
  return Float32Array.from({ length: LEVELS }, (_, level) => fround(fround(level / 255) - fround(mean)) / fround(std));
}

/** Writes an image as red, green and blue planes, looking each channel's levels up in its table. */
function writePlanes({ width, height, order, data }: Image, tables: Float32Array[], planes: Float32Array): void {
  // The kernel's memory holds one table, one plane and the pixels.
  const plane = LEVELS * 4;
  const pixels = plane + width * height * 4;
  const { run, memory } = kernel("lookUpPlane", pixels + data.length);
  const floats = new Float32Array(memory.buffer, 0, pixels / 4);
  memory.set(data, pixels);
  tables.forEach((table, channel) => {
    floats.set(table);
    run(0, pixels + (order === "rgb" ? channel : 2 - channel), plane, pixels);
    planes.set(floats.subarray(LEVELS), channel * width * height);
  });
}

/**
 * Resizes and normalises images of any sizes and colour orders into one RGB batch, [images, 3, height, width].
 *
 * @param format The network's size, resize, mean and standard deviation. Default {@link DETECTOR_INPUT}.
 */
export function preprocess(images: readonly Image[], format: InputFormat = DETECTOR_INPUT): Tensor {
  checkSize(format);
  const { width, height, mean, std, resize } = format;
  const batch = {
    shape: [images.length, 3, height, width],
    data: new Float32Array(images.length * 3 * height * width),
  };
  const tables = [levelTable(mean[0], std[0]), levelTable(mean[1], std[1]), levelTable(mean[2], std[2])];
  images.forEach((image, index) => {
    const resized = resize(image, { width, height });
    if (resized.width !== width || resized.height !== height) {
      throw new RangeError(`Cannot use a resize that gives ${resized.width}x${resized.height} for ${width}x${height}`);
    }
    writePlanes(resized, tables, itemOf(batch, index).data);
  });
  return batch;
}
