import { boxIou } from "./boxes.ts";
import type { Detection } from "./detections.ts";

/** The defaults are those of Ultralytics' `non_max_suppression`. */
export interface NmsOptions {
  /** A box goes if its IoU with a better one that stays is above this. Default 0.45. */
  readonly iou?: number | undefined;
  /** Whether boxes of different labels suppress each other too. Default false. */
  readonly agnostic?: boolean | undefined;
  /** Default 300. */
  readonly maxDetections?: number | undefined;
}

/** Non-maximum suppression: the detections that no better one covers, best first. Ties keep their order. */
export function nms<T extends Detection>(
  detections: readonly T[],
  { iou = 0.45, agnostic = false, maxDetections = 300 }: NmsOptions = {},
): T[] {
  const kept: T[] = [];
  for (const next of detections.toSorted((a, b) => b.confidence - a.confidence)) {
    const covers = ({ box, label }: T) => (agnostic || label === next.label) && boxIou(box, next.box) > iou;
    if (kept.length < maxDetections && !kept.some(covers)) kept.push(next);
  }
  return kept;
}
