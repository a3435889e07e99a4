import { toCorners } from "./boxes.ts";
import type { Detection } from "./detections.ts";
import { checkShape, type Tensor } from "./tensor.ts";

const IN_PIXELS = { width: 1, height: 1 };

/** An anchor's channels are centre x, centre y, width, height, with YOLOv5 the objectness, and then the classes. */
function decode(head: Tensor<ArrayLike<number>>, isV5: boolean, threshold: number): Detection[] {
  checkShape("the head", head, [-1, -1]);
  const [anchors = 0, channels = 0] = isV5 ? head.shape : head.shape.toReversed();
  const firstClass = isV5 ? 5 : 4;
  if (channels <= firstClass) throw new RangeError(`Cannot decode a head of shape [${head.shape}]: it has no class`);
  const detections: Detection[] = [];
  for (let anchor = 0; anchor < anchors; anchor++) {
    const at = (channel: number) => head.data[isV5 ? anchor * channels + channel : channel * anchors + anchor] ?? 0;
    let best = firstClass;
    for (let channel = best + 1; channel < channels; channel++) if (at(channel) > at(best)) best = channel;
    const confidence = Math.fround(at(best) * (isV5 ? at(4) : 1));
    if (confidence > Math.fround(threshold))
      detections.push({ box: toCorners([0, 1, 2, 3].map(at), IN_PIXELS), confidence, label: best - firstClass });
  }
  return detections;
}

/**
 * The anchors of one frame's YOLOv5 or YOLOv7 head, [anchors, 5 + classes], whose objectness times best class score is
 * above the threshold. Boxes are in the input's pixels, and still need `nms`.
 */
export function decodeYolov5(head: Tensor<ArrayLike<number>>, threshold = 0.25): Detection[] {
  return decode(head, true, threshold);
}

/** As {@link decodeYolov5}, for a head of YOLOv8 or YOLO11: [4 + classes, anchors], with no objectness. */
export function decodeYolov8(head: Tensor<ArrayLike<number>>, threshold = 0.25): Detection[] {
  return decode(head, false, threshold);
}
