import sharp, { type SharpOptions } from "sharp";
import { InputError } from "../errors.ts";
import { readBytes } from "../files/mod.ts";
import type { Image } from "../vision/mod.ts";

const MAX_FILE_BYTES = 256 * 2 ** 20;
const MAX_PIXELS = 8192 * 8192;

/** The pixels as `cv2.imread` sees them: turned as EXIF says, with no colour profile applied. Damage is an error. */
const OPTIONS: SharpOptions = { autoOrient: true, ignoreIcc: true, failOn: "warning", limitInputPixels: false };

const USE_A_PICTURE = "Use a complete JPEG, PNG, WebP, TIFF, GIF or AVIF file";

/**
 * Decodes a picture to RGB at its full size. As in `cv2.imread`, EXIF rotation is applied and a colour profile is not,
 * grey becomes three equal channels and alpha is dropped. sharp is not asked to resize, because it matches neither
 * OpenCV nor Pillow. Damage, or more than 8192 x 8192 pixels in all, is an `InputError`.
 *
 * @param file The name to show in an error.
 */
export async function decodeImage(bytes: Uint8Array, file?: string): Promise<Image> {
  const refusal = (cause: string, fix: string) => new InputError(`Cannot decode the image: ${cause}`, fix, { file });
  try {
    const picture = sharp(bytes, OPTIONS);
    const { format, width, height } = await picture.metadata();
    if (format === "svg") throw refusal("it is a drawing, with no pixels of its own", USE_A_PICTURE);
    if (width * height > MAX_PIXELS) {
      throw refusal(`${width}x${height} is more than the limit of ${MAX_PIXELS} pixels`, "Scale it down first");
    }
    const { data, info } = await picture
      .removeAlpha()
      .toColourspace("srgb")
      .raw()
      .toBuffer({ resolveWithObject: true });
    return { width: info.width, height: info.height, order: "rgb", data: new Uint8Array(data) };
  } catch (error) {
    if (error instanceof InputError || !(error instanceof Error)) throw error;
    throw refusal(error.message.split("\n", 1).join(), USE_A_PICTURE);
  }
}

/** Reads and decodes an image file of up to 256 MiB. */
export async function readImage(path: string): Promise<Image> {
  return decodeImage(readBytes(path, MAX_FILE_BYTES), path);
}
