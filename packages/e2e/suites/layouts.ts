import { type Image, preprocess, runSingleMode, splitByFrame, toRawImage } from "@tritonsim/core/vision";
import { numericTensor, servedNetworks, type TritonClient, type TwoCallOptions, tensorValues } from "@tritonsim/triton";
import { HAS_GPU } from "./stage.ts";

export const NETWORKS: TwoCallOptions = { detector: "rt-detr", reid: "reid" };

/** One way of dividing the pipeline between client and server. */
export interface Layout {
  name: string;
  /** Its models, besides the two networks. */
  steps: string[];
  needsGpu?: boolean;
}

export const LAYOUTS: Layout[] = [
  { name: "single", steps: [] },
  { name: "ensemble_client", steps: ["detect_postprocessing_reid"] },
  { name: "ensemble_python", steps: ["detect_preprocessing", "detect_postprocessing_reid"] },
  { name: "ensemble_dali", steps: ["detect_preprocessing_dali", "detect_postprocessing_reid"], needsGpu: true },
];

/** The models to load for the layouts that this server can run. An ensemble brings its steps. */
export const MODELS = [
  NETWORKS.detector,
  NETWORKS.reid,
  ...LAYOUTS.filter(({ name, needsGpu }) => name !== "single" && (HAS_GPU || !needsGpu)).map(({ name }) => name),
];

/** What a layout finds in some frames. */
export async function detect(client: TritonClient, layout: string, frames: Image[]) {
  if (layout === "single") return runSingleMode(frames, servedNetworks(client, NETWORKS));
  const [raw, preprocessed] = [toRawImage(frames), layout === "ensemble_client" && preprocess(frames)];
  const inputs = {
    raw_image: numericTensor("UINT8", raw.shape, raw.data),
    confidence_threshold: numericTensor("FP32", [frames.length, 1], new Float32Array(frames.length).fill(0.5)),
    ...(preprocessed && { preprocessed_image: numericTensor("FP32", preprocessed.shape, preprocessed.data) }),
  };
  const { outputs } = await client.infer({ model: layout, inputs });
  return splitByFrame((name) => {
    const tensor = outputs.get(name);
    return (
      tensor && { shape: tensor.shape, data: tensorValues(tensor, tensor.datatype === "INT32" ? "INT32" : "FP32") }
    );
  });
}
