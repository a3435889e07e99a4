/**
 * The steps of the RT-DETR and ReID pipeline, from decoding a file to normalising descriptors.
 *
 * @module
 */
export * from "@tritonsim/core/image";
export * from "@tritonsim/core/vision";
