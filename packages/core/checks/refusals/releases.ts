/** What only some releases load. Each date is that of the first release branch of Triton's source to have it. */
import type { FieldPath, ModelConfig } from "../../config/mod.ts";
import { isAtLeast, type Model, multiDevice } from "../../repository/mod.ts";
import { type Finding, finder } from "../finding.ts";

/** The release that the other rules follow. */
const FOLLOWED = "26.02";

interface Feature {
  since: string;
  name: string;
  /** Where a config uses it, if it does. */
  find: (config: ModelConfig) => FieldPath | undefined;
}

function field(since: string, path: FieldPath, isSet: (config: ModelConfig) => unknown): Feature {
  return { since, name: String(path.at(-1)), find: (config) => (isSet(config) ? path : undefined) };
}

const FEATURES: Feature[] = [
  field("23.03", ["ensemble_scheduling", "step", "model_namespace"], (config) =>
    config.ensemble_scheduling?.step.some((step) => step.model_namespace),
  ),
  field(
    "23.08",
    ["sequence_batching", "oldest", "preserve_ordering"],
    (config) => config.sequence_batching?.oldest?.preserve_ordering,
  ),
  field("23.11", ["sequence_batching", "iterative_sequence"], (config) => config.sequence_batching?.iterative_sequence),
  ...(["use_growable_memory", "use_same_buffer_for_input_output"] as const).map((name) =>
    field("23.11", ["sequence_batching", "state", name], (config) =>
      config.sequence_batching?.state.some((state) => state[name]),
    ),
  ),
  field("24.01", ["runtime"], (config) => config.runtime),
  ...(["input", "output"] as const).map((side) =>
    field("24.08", [side, "is_non_linear_format_io"], (config) =>
      config[side].some((tensor) => tensor.is_non_linear_format_io),
    ),
  ),
  field("24.11", ["model_metrics"], (config) => config.model_metrics),
  field(
    "25.11",
    ["ensemble_scheduling", "max_inflight_requests"],
    (config) => config.ensemble_scheduling?.max_inflight_requests,
  ),
  {
    ...field("26.03", ["platform"], (config) => config.platform === "torch_aoti"),
    name: "torch_aoti, with model.pt2,",
  },
  field(
    "26.06",
    ["parameters", "enable_multi_device"],
    (config) => multiDevice(config) && config.instance_group.some(({ kind }) => kind === "KIND_MODEL"),
  ),
];

/** Checks a model against the server's release. Where that is not known, what needs a newer one is a warning. */
export function* checkRelease({ config, source }: Model): Generator<Finding> {
  const { tritonVersion } = source;
  for (const { since, name, find } of FEATURES) {
    const at = (tritonVersion ?? FOLLOWED) < since && find(config);
    if (!at) continue;
    const needs = `${name} needs Triton ${since} or later`;
    yield tritonVersion === undefined
      ? finder("warning", "triton-release")(at, needs, "Give the server's release with `tritonVersion`")
      : finder("error", "triton-release")(
          at,
          `${needs}, and the server is ${tritonVersion}`,
          "Upgrade the server, or do without it",
        );
  }
  const shipped = source.entries?.some((entry) => entry.endsWith("libtriton_tensorflow.so"));
  if (config.backend === "tensorflow" && isAtLeast(source, "25.03") !== false && !shipped) {
    yield finder("warning", "triton-release")(
      ["platform"],
      "The TensorFlow backend has not come with Triton since 25.03",
      "Convert the model to ONNX, build the backend yourself, or give an older release with `tritonVersion`",
    );
  }
}
