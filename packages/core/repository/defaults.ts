import type { InstanceGroup, ModelConfig } from "../config/mod.ts";
import { create } from "../config/mod.ts";

const DEFAULT_SEQUENCE_IDLE_US = 1_000_000;

/** The instances in a group that gives no count. Two backends opt in to a second one on the CPU. */
export function defaultCount(kind: InstanceGroup["kind"], backend: string): number {
  return kind === "KIND_CPU" && (backend === "onnxruntime" || backend === "tensorflow") ? 2 : 1;
}

/** Fills in what Triton's `NormalizeModelConfig` and `NormalizeInstanceGroup` do, except where the host decides. */
export function withDefaults(written: ModelConfig): ModelConfig {
  const config = { ...written };
  const { name, dynamic_batching: dynamic, sequence_batching: sequence, max_batch_size: most } = config;
  const preferring = <T extends { preferred_batch_size: number[] }>(batcher: T): T =>
    batcher.preferred_batch_size.length === 0 && most > 0 ? { ...batcher, preferred_batch_size: [most] } : batcher;
  config.version_policy ??= { latest: { num_versions: 1 } };
  if (dynamic) config.dynamic_batching = preferring(dynamic);
  if (sequence) {
    config.sequence_batching = {
      ...sequence,
      max_sequence_idle_microseconds: sequence.max_sequence_idle_microseconds || DEFAULT_SEQUENCE_IDLE_US,
      ...(sequence.oldest && { oldest: preferring(sequence.oldest) }),
    };
  }
  if (config.ensemble_scheduling) return config;
  const pinned = { input_pinned_memory: { enable: true }, output_pinned_memory: { enable: true } };
  config.optimization = create("OptimizationPolicy", { ...pinned, ...config.optimization });
  const groups = config.instance_group.length > 0 ? config.instance_group : [create("InstanceGroup", { name })];
  config.instance_group = groups.map((group, index) => ({
    ...group,
    name: group.name || `${name}_${index}`,
    count: group.count > 0 ? group.count : defaultCount(group.kind, config.backend),
  }));
  return config;
}
