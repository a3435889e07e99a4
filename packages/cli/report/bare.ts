/** Models without what a page should not pass on: code, comments, and parameters that may hold paths or keys. */
import { formatConfig, type Model, type ModelSource } from "@tritonsim/core";

/** The only parameters that change a prediction: they spread an instance over GPUs. */
const SIMULATED_PARAMETER = /^(enable_multi_device|multi_device_(gpus|per_rank_engines))$/;

/** Python that a scan reads as it read the model's own. */
function standInPython({ callees, python }: Model): string {
  return [
    ...callees.map((name) => `InferenceRequest(model_name=${JSON.stringify(name)})`),
    python.completesConfig ? "def auto_complete_config(config):" : "",
    python.setsBatcher ? "  config.set_dynamic_batching()" : "",
  ].join("\n");
}

/** The text of a model's config, with only what a prediction reads. */
export function bareConfig({ written }: Model): string {
  return formatConfig({
    ...written,
    parameters: new Map([...written.parameters].filter(([name]) => SIMULATED_PARAMETER.test(name))),
    model_repository_agents: undefined,
  });
}

/** A source that is simulated as the model's own is. */
export function bareSource(model: Model): ModelSource {
  const { name, text, entries, sizes, autoComplete, tritonVersion } = model.source;
  const python = [{ file: "model.py", text: standInPython(model) }];
  return { name, text: text && bareConfig(model), entries, sizes, autoComplete, tritonVersion, python };
}
