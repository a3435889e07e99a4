import { crop } from "./boxes.ts";
import { l2Normalise } from "./descriptors.ts";
import { type Detection, type DetectorOutput, decodeDetections } from "./detections.ts";
import type { Image } from "./image.ts";
import { DETECTOR_INPUT, type InputFormat, preprocess, REID_INPUT } from "./preprocess.ts";
import { checkShape, itemOf, type Tensor } from "./tensor.ts";

/** A detection with its ReID descriptor, which has unit length or is zero. */
export interface DescribedDetection extends Detection {
  readonly descriptor: Float32Array;
}

/** The two networks, however they are reached. */
export interface Networks {
  /** `rt-detr`: from `inputs` to `pred_logits` and `pred_boxes`. */
  detect(inputs: Tensor): DetectorOutput | Promise<DetectorOutput>;
  /** `reid`: from `crops` to `descriptors`. */
  describe(crops: Tensor): Tensor | Promise<Tensor>;
}

/** The defaults are what the Python models of `model_repository` do. */
export interface PipelineOptions {
  /** Confidences must be above it. Default 0.5. */
  readonly threshold?: number;
  /** Default {@link DETECTOR_INPUT}. */
  readonly detectorInput?: InputFormat;
  /** Default {@link REID_INPUT}. */
  readonly reidInput?: InputFormat;
  /** The most crops in one call to ReID. Default 256. */
  readonly reidMaxBatch?: number;
  /** The least length that a descriptor is divided by. Default 1e-12. */
  readonly epsilon?: number;
}

/**
 * All that follows the detector, for a batch of frames. Their crops go to `describe` in one call: none if there are no
 * detections, and several only past ReID's max batch size.
 */
export async function postprocess(
  frames: readonly Image[],
  { logits, boxes }: DetectorOutput,
  describe: Networks["describe"],
  { threshold = 0.5, reidInput = REID_INPUT, reidMaxBatch = 256, epsilon }: PipelineOptions = {},
): Promise<DescribedDetection[][]> {
  if (!Number.isInteger(reidMaxBatch) || reidMaxBatch < 1) {
    throw new RangeError(`Cannot use a reidMaxBatch of ${reidMaxBatch}: it must be a whole number above 0`);
  }
  checkShape("logits", logits, [frames.length, -1, -1]);
  checkShape("boxes", boxes, [frames.length, -1, 4]);
  const found = frames.flatMap((frame, index) => {
    const output = { logits: itemOf(logits, index), boxes: itemOf(boxes, index) };
    return decodeDetections(output, frame, threshold).map((detection) => ({ frame, index, detection }));
  });

  const results = frames.map((): DescribedDetection[] => []);
  for (let start = 0; start < found.length; start += reidMaxBatch) {
    const chunk = found.slice(start, start + reidMaxBatch);
    const crops = chunk.map(({ frame, detection }) => crop(frame, detection.box));
    const descriptors = await describe(preprocess(crops, reidInput));
    checkShape("descriptors", descriptors, [chunk.length, -1]);
    chunk.forEach(({ index, detection }, row) => {
      results[index]?.push({ ...detection, descriptor: l2Normalise(itemOf(descriptors, row).data, epsilon) });
    });
  }
  return results;
}

/** The whole pipeline with the client doing all but the networks. Gives each frame's detections, best first. */
export async function runSingleMode(
  frames: readonly Image[],
  networks: Networks,
  options: PipelineOptions = {},
): Promise<DescribedDetection[][]> {
  if (frames.length === 0) return [];
  const output = await networks.detect(preprocess(frames, options.detectorInput ?? DETECTOR_INPUT));
  return postprocess(frames, output, (crops) => networks.describe(crops), options);
}
