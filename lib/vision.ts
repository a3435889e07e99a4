/**
 * Reference pre- and postprocessing, from decoding a file to suppressing boxes and normalising descriptors.
 *
 * @module
 */
export * from "@tritonsim/core/image";
export * from "@tritonsim/core/vision";
