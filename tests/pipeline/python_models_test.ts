// The models run in real Python with real NumPy and OpenCV. Triton's module is a mock here.
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect } from "vitest";
import { preprocess, toRawImage } from "../../packages/core/vision/mod.ts";
import { assertTensorClose, patternImage } from "../../packages/e2e/testing/mod.ts";
import {
  assertPostprocessingAgrees,
  postprocessingAgrees,
  postprocessingInputs,
  preprocessingAgrees,
  REPOSITORY,
} from "./agreement.ts";
import { python, pythonTest } from "./python.ts";

const picture = (width, height) => patternImage({ width, height, order: "bgr", pattern: "noise", seed: 1 });

/** A request of frames with these numbers of confident logits, all tied. */
function requestWith(...counts) {
  const outputs = counts.map((count) => ({
    logits: { shape: [300, 80], data: new Float32Array(24000).fill(-9).fill(20, 0, count) },
    boxes: { shape: [300, 4], data: Float32Array.from({ length: 1200 }, (_, at) => 0.2 + (at % 7) / 10) },
  }));
  return { frames: counts.map(() => picture(90, 60)), outputs, threshold: 0.5 };
}

describe("detect_preprocessing", () => {
  const folder = join(REPOSITORY, "detect_preprocessing");

  pythonTest("equals the TypeScript on generated frames", () => fc.assert(preprocessingAgrees(), { numRuns: 25 }));

  pythonTest("answers each request of a ragged batch, and fails only the one without pixels", async () => {
    const frames = [picture(1920, 1080), picture(1, 1), picture(2000, 1)];
    const images = [{ shape: [1, 0, 5, 3], data: new Uint8Array() }, ...frames.map((frame) => toRawImage([frame]))];
    const { responses } = await python("execute", { folder, requests: images.map((image) => ({ image })) });
    expect(responses[0]).toEqual({ error: "Cannot use a frame of shape [0, 5, 3]: it has no pixels" });
    for (const [index, frame] of frames.entries()) {
      assertTensorClose(responses[index + 1].image, preprocess([frame]), { absolute: 0 });
    }
  });
});

describe.each([
  ["detect_postprocessing_reid", [0, 0, 0]],
  ["detect_postprocessing_reid_overlapped", [0, 1, 2]],
])("%s", (model, callsAlreadyInFlight) => {
  const folder = join(REPOSITORY, model);
  const rowsOf = ({ calls }) => calls.map(({ shape }) => shape[0]);

  pythonTest("equals the TypeScript on generated batches", () =>
    fc.assert(postprocessingAgrees({ model }), { numRuns: 40 }),
  );

  pythonTest("makes no call without detections, and still gives every output", async () => {
    const { calls, responses } = await assertPostprocessingAgrees([requestWith(0, 0)], { model });
    expect(calls).toEqual([]);
    expect(responses[0].descriptors_out).toEqual({ shape: [0, 128], data: new Float32Array() });
    expect(responses[0].detection_counts_out).toEqual({ shape: [2, 1], data: Int32Array.of(0, 0) });
  });

  pythonTest("makes one call for all of a request's crops, up to ReID's max batch size", async () => {
    expect(rowsOf(await assertPostprocessingAgrees([requestWith(250, 0, 6)], { model }))).toEqual([256]);
  });

  pythonTest("keeps 300 of 400 tied detections and sends them in two calls", async () => {
    const result = await assertPostprocessingAgrees([requestWith(400), requestWith(1)], { model });
    expect(rowsOf(result)).toEqual([256, 44, 1]);
    expect(result.calls.map(({ beside }) => beside)).toEqual(callsAlreadyInFlight);
  });

  pythonTest("gives each frame its own threshold", async () => {
    const inputs = postprocessingInputs(requestWith(3, 3));
    inputs.confidence_threshold.data[0] = 1;
    const { responses } = await python("execute", { folder, requests: [inputs] });
    expect(responses[0].detection_counts_out.data).toEqual(Int32Array.of(0, 3));
  });

  pythonTest("passes ReID's error on to the one request that it concerns", async () => {
    const requests = [requestWith(1), requestWith(2)].map(postprocessingInputs);
    const { responses } = await python("execute", { folder, requests, failing_call: 0 });
    expect(responses[0]).toEqual({ error: "Cannot describe the crops: reid is not ready" });
    expect(responses[1].descriptors_out.shape).toEqual([2, 128]);
  });
});
