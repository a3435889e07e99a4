/**
 * Pre- and postprocessing for RT-DETR, ReID, YOLO and ImageNet classifiers, as pure functions. They are single mode's
 * client, and the references that other implementations are held against.
 *
 * @module
 */
export { type Box, boxIou, clipBox, crop, toCorners } from "./boxes.ts";
export { centreCrop, fitCentreCrop, IMAGENET_INPUT } from "./centre_crop.ts";
export { cosineSimilarity, l2Normalise } from "./descriptors.ts";
export { type Detection, type DetectorOutput, decodeDetections, sigmoid, topK } from "./detections.ts";
export { splitByFrame, toRawImage } from "./ensemble.ts";
export { blankImage, type ColourOrder, type Image, type Placement, place, type Size, toColourOrder } from "./image.ts";
export { fitLetterbox, type Letterbox, letterbox, undoLetterbox, YOLO_INPUT } from "./letterbox.ts";
export { type NmsOptions, nms } from "./nms.ts";
export { noise } from "./noise.ts";
export { DETECTOR_INPUT, type InputFormat, type PerChannel, preprocess, REID_INPUT } from "./preprocess.ts";
export { resizeAntialiased } from "./resize_antialiased.ts";
export { resizeLinear } from "./resize_linear.ts";
export { roundToFp16 } from "./rounding.ts";
export { GRID, type SceneOptions, syntheticScene } from "./scene.ts";
export {
  type DescribedDetection,
  type Networks,
  type PipelineOptions,
  postprocess,
  runSingleMode,
} from "./single_mode.ts";
export type { Tensor } from "./tensor.ts";
export { checkShape, itemOf } from "./tensor.ts";
export { decodeYolov5, decodeYolov8 } from "./yolo.ts";
