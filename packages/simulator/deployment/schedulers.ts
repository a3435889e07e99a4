import type { ModelConfig, QueuePolicy } from "@tritonsim/core";
import type { BatcherSpec, PolicySpec, SequenceSpec } from "./deployment.ts";

function policySpec(policy: QueuePolicy | undefined): PolicySpec {
  return {
    maxRequests: policy?.max_queue_size ?? 0,
    timeoutMs: (policy?.default_timeout_microseconds ?? 0) / 1000,
    allowsOverride: policy?.allow_timeout_override ?? false,
    rejects: policy?.timeout_action !== "DELAY",
  };
}

/** A config's dynamic batcher, or that of its oldest-first sequence strategy. */
export function batcherSpec(config: ModelConfig): BatcherSpec | undefined {
  const dynamic = config.dynamic_batching;
  const batcher = dynamic ?? config.sequence_batching?.oldest;
  if (!batcher) return undefined;
  const policy = policySpec(dynamic?.default_queue_policy);
  const levels = dynamic?.priority_levels ?? 0;
  const policies = levels > 0 && dynamic ? [...dynamic.priority_queue_policy] : [];
  return {
    maxBatch: Math.max(1, config.max_batch_size),
    preferred: [...new Set(batcher.preferred_batch_size)].sort((a, b) => a - b),
    delayMs: batcher.max_queue_delay_microseconds / 1000,
    prefetches: levels === 0 && policy.timeoutMs === 0 && policy.maxRequests === 0 && !policy.allowsOverride,
    levels,
    defaultLevel: levels > 0 ? (dynamic?.default_priority_level ?? 0) : 0,
    defaultPolicy: policy,
    policies: new Map(policies.map(([level, own]) => [Number(level), policySpec(own)])),
  };
}

/** A config's sequence batcher. */
export function sequenceSpec({ sequence_batching: batching, max_batch_size }: ModelConfig): SequenceSpec | undefined {
  if (!batching) return undefined;
  const maxBatch = Math.max(1, max_batch_size);
  const candidates = batching.oldest?.max_candidate_sequences ?? 0;
  return {
    slotsPerInstance: candidates > 0 ? candidates : maxBatch,
    idleMs: batching.max_sequence_idle_microseconds / 1000,
    delayMs: (batching.direct?.max_queue_delay_microseconds ?? 0) / 1000,
    // The share is a 32-bit float, so 0.3 of 10 slots must not round up to 4.
    minReady: Math.ceil((batching.direct?.minimum_slot_utilization ?? 0) * maxBatch - 1e-4),
  };
}

/** Whether a batcher compares the shapes of requests before it puts them together. */
export function checksShapes(config: ModelConfig): boolean {
  return config.input.some((input) => input.is_shape_tensor || (!input.allow_ragged_batch && input.dims.includes(-1)));
}
