/** Properties of pre- and postprocessing that is written in TypeScript. */
import assert from "node:assert";
import fc from "fast-check";
import {
  assertTensorClose,
  checkPreprocessing,
  detectorOutputs,
  images,
  MismatchError,
  patternImage,
  scenes,
  sizes,
} from "tritonsim/testing";
import { DETECTOR_INPUT, decodeDetections, type Image, noise, preprocess, resizeLinear } from "tritonsim/vision";

// `format` says what the network wants. A preprocessing that takes BGR frames for RGB is caught, and shrunk.
const format = { ...DETECTOR_INPUT, width: 32, height: 32 };
const sound = (image: Image) => preprocess([image], format);
const swapped = (image: Image) => sound({ ...image, order: "rgb" });
await checkPreprocessing(sound, { format, maxSide: 64 });
await assert.rejects(checkPreprocessing(swapped, { format, maxSide: 64 }), /patternImage/);

// The failure names its picture, which can be drawn again.
const picture = patternImage({ width: 8, height: 8, order: "bgr", pattern: "ramps", seed: 1 });
assert.throws(() => assertTensorClose(swapped(picture), sound(picture)), MismatchError);

// A tolerance lets rounding errors pass, here seeded ones.
const { shape, data } = sound(picture);
const blurred = data.map((value, index) => value + 1e-4 * noise(1, index));
assertTensorClose({ shape, data: blurred }, { shape, data }, { absolute: 2e-4 });

// Any picture can be brought to any size, however thin.
fc.assert(
  fc.property(images({ maxSide: 64 }), sizes({ maxSide: 64 }), (image, size) => {
    assert.equal(resizeLinear(image, size).data.length, 3 * size.width * size.height);
  }),
);

// Whatever the detector answers, no box leaves the frame.
fc.assert(
  fc.property(scenes(), detectorOutputs(), ({ frame }, output) =>
    decodeDetections(output, frame, 0.5).every(({ box: [left, , right] }) => left >= 0 && right <= frame.width),
  ),
  { numRuns: 5 },
);
