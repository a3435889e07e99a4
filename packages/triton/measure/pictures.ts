import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { type DataType, InputError } from "@tritonsim/core";
import { readBytes, withFileErrors } from "@tritonsim/core/files";
import {
  DETECTOR_INPUT,
  type Image,
  preprocess,
  resizeLinear,
  type Tensor,
  toColourOrder,
} from "@tritonsim/core/vision";

/** Every picture is held decoded, so that decoding is not measured. */
const MAX_PICTURES = 64;
const MAX_FILE_BYTES = 256 * 2 ** 20;

/** A picture to send. */
export interface Picture {
  image: Image;
  /** Its encoded bytes, for a model that decodes. */
  file?: Uint8Array | undefined;
}

function filesAt(path: string): string[] {
  return withFileErrors("read", path, () => {
    if (!statSync(path).isDirectory()) return [path];
    const names = readdirSync(path).filter((name) => /^[^.].*\.(jpe?g|png|webp|tiff?|gif|avif)$/i.test(name));
    if (names.length > 0) return names.sort().map((name) => join(path, name));
    throw new InputError("It holds no picture", "Name a folder of JPEG, PNG, WebP, TIFF, GIF or AVIF files", {
      file: path,
    });
  });
}

/** Decodes image files, and those in folders. Of more than 64, an even sample of 64 is taken. */
export async function readPictures(paths: readonly string[]): Promise<Picture[]> {
  const { decodeImage } = await import("@tritonsim/core/image");
  const files = paths.flatMap(filesAt);
  const count = Math.min(files.length, MAX_PICTURES);
  const sample = new Set(Array.from({ length: count }, (_, index) => Math.floor((index * files.length) / count)));
  const pictures: Picture[] = [];
  for (const path of files.filter((_, index) => sample.has(index))) {
    const file = readBytes(path, MAX_FILE_BYTES);
    pictures.push({ file, image: await decodeImage(file, path) });
  }
  return pictures;
}

/**
 * A picture as one item of an input, if the input can hold one. Bytes are BGR, as OpenCV reads them; floats are RGB
 * from 0 to 1. Fixed dims resize it, and variable ones keep its size.
 */
export function pictureItem(
  { image, file }: Picture,
  type: DataType,
  dims: readonly number[],
): Tensor<ArrayLike<number>> | undefined {
  const isBytes = type === "TYPE_UINT8";
  if (file && type === "TYPE_STRING" && /^-?1$/.test(dims.join())) return { shape: [1], data: file };
  if (file && isBytes && dims.join() === "-1") return { shape: [file.length], data: file };
  // A model that does not batch often has the batch in its dims.
  const lead = dims.length === 4 && Math.abs(dims[0] ?? 0) === 1 ? [1] : [];
  const [first = 0, second = 0, third = 0, extra] = dims.slice(lead.length);
  const planar = first === 3 && third !== 3;
  if (extra !== undefined || third === 0 || !(planar || third === 3) || !(isBytes || /FP|BF/.test(type)))
    return undefined;
  const [rows, columns] = planar ? [second, third] : [first, second];
  const size = { height: rows === -1 ? image.height : rows, width: columns === -1 ? image.width : columns };
  const area = size.height * size.width;
  const shape = [...lead, ...(planar ? [3, size.height, size.width] : [size.height, size.width, 3])];
  if (isBytes) {
    const { data } = toColourOrder(resizeLinear(image, size), "bgr");
    return { shape, data: planar ? data.map((_, at) => data[(at % area) * 3 + Math.floor(at / area)] ?? 0) : data };
  }
  const { data } = preprocess([image], { ...DETECTOR_INPUT, ...size });
  return { shape, data: planar ? data : data.map((_, at) => data[(at % 3) * area + Math.floor(at / 3)] ?? 0) };
}
