/**
 * fast-check arbitraries and tensor matchers, for holding your own pre- and postprocessing against the reference.
 *
 * @module
 */
export {
  type DetectionConstraints,
  detectorOutputs,
  type ImageConstraints,
  images,
  type Pattern,
  patternImage,
  type SizeConstraints,
  scenes,
  sizes,
} from "./arbitraries.ts";
export {
  assertBoxesOverlap,
  assertCosineClose,
  assertSameDetections,
  assertTensorClose,
  type DetectionTolerance,
  MismatchError,
  type Tolerance,
} from "./assertions.ts";
export { checkPreprocessing, type PreprocessingCheck } from "./check_preprocessing.ts";
export { type TensorMatchers, tensorMatchers } from "./matchers.ts";
