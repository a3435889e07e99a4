/** From a picture to the input of YOLO or a classifier, and from YOLO's head back to the picture. Run it in the clone. */
import assert from "node:assert";
import { readFileSync } from "node:fs";
import {
  blankImage,
  boxIou,
  centreCrop,
  decodeImage,
  decodeYolov5,
  decodeYolov8,
  fitCentreCrop,
  fitLetterbox,
  letterbox,
  nms,
  place,
  readImage,
  resizeAntialiased,
  resizeLinear,
  toColourOrder,
  undoLetterbox,
} from "tritonsim/vision";

const picture = await readImage("docs/report.png");
assert.deepEqual(await decodeImage(readFileSync("docs/report.png")), picture);
const frame = toColourOrder(resizeLinear(picture, { width: 1280, height: 720 }), "bgr");

// A letterbox is OpenCV's resize, placed on grey.
const input = { width: 640, height: 640 };
const fit = fitLetterbox(frame, input);
assert.deepEqual([fit.gain, fit.top], [0.5, 140]);
assert.deepEqual(letterbox(frame, input), place(resizeLinear(frame, fit), input, fit, 114));

// A classifier's crop is Pillow's resize, placed so that its edges hang over. Black stays black.
const square = { width: 224, height: 224 };
const middle = fitCentreCrop(frame, square, 256);
assert.deepEqual(centreCrop(frame, square, 256), place(resizeAntialiased(frame, middle), square, middle));
assert.deepEqual(centreCrop(blankImage(frame, "rgb"), square), blankImage(square, "rgb"));

// Two anchors that see one object of the only class, in each version's layout.
const found = decodeYolov8({ shape: [5, 2], data: [320, 324, 320, 320, 100, 100, 100, 100, 0.75, 0.5] });
assert.deepEqual(
  decodeYolov5({ shape: [2, 6], data: [320, 320, 100, 100, 1, 0.75, 324, 320, 100, 100, 1, 0.5] }),
  found,
);
const [best, second] = found;
assert(best && second && boxIou(best.box, second.box) > 0.9);
assert.deepEqual(
  nms(found).map(({ box }) => undoLetterbox(box, frame, input)),
  [[540, 260, 740, 460]],
);
