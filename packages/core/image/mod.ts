/**
 * Decodes image files with sharp.
 *
 * @module
 */
export { decodeImage, readImage } from "./decode.ts";
