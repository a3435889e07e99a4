/** The batchers' settings, as the event loop reads them. */
import type { ModelConfig, QueuePolicy } from "@tritonsim/core";

/** What one priority level does with requests that wait. Zero means no limit. */
export interface PolicySpec {
  maxRequests: number;
  timeoutMs: number;
  allowsOverride: boolean;
  rejects: boolean;
}

/** A dynamic batcher, which the oldest-first sequence strategy also uses. */
export interface BatcherSpec {
  maxBatch: number;
  /** Whether requests need equal shapes to share a batch. */
  checksShapes: boolean;
  /** Rising. */
  preferred: number[];
  delayMs: number;
  /** Whether batches are built before an instance is free. Priorities and any queue policy turn that off. */
  prefetches: boolean;
  levels: number;
  defaultLevel: number;
  defaultPolicy: PolicySpec;
  policies: Map<number, PolicySpec>;
}

/** A sequence batcher. With a {@link BatcherSpec} beside it the strategy is oldest-first; otherwise it is direct. */
export interface SequenceSpec {
  slotsPerInstance: number;
  checksShapes: boolean;
  idleMs: number;
  /** Direct only: how long to wait for `minReady` slots to hold a request. */
  delayMs: number;
  minReady: number;
}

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
    checksShapes: checksShapes(config),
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
export function sequenceSpec(config: ModelConfig): SequenceSpec | undefined {
  const { sequence_batching: batching, max_batch_size } = config;
  if (!batching) return undefined;
  const maxBatch = Math.max(1, max_batch_size);
  const candidates = batching.oldest?.max_candidate_sequences ?? 0;
  return {
    slotsPerInstance: candidates > 0 ? candidates : maxBatch,
    checksShapes: checksShapes(config),
    idleMs: batching.max_sequence_idle_microseconds / 1000,
    delayMs: (batching.direct?.max_queue_delay_microseconds ?? 0) / 1000,
    // The share is a 32-bit float, so 0.3 of 10 slots must not round up to 4.
    minReady: Math.ceil((batching.direct?.minimum_slot_utilization ?? 0) * maxBatch - 1e-4),
  };
}

/** Whether a batcher compares the shapes of requests before it puts them together. */
function checksShapes(config: ModelConfig): boolean {
  return config.input.some((input) => input.is_shape_tensor || (!input.allow_ragged_batch && input.dims.includes(-1)));
}

/** With no delay, a batcher closes a batch of single items at its largest preferred size. */
export function largestBatch({ preferred, delayMs, maxBatch }: BatcherSpec, requestSize: number): number {
  return (requestSize === 1 && delayMs === 0 ? preferred.at(-1) : undefined) ?? maxBatch;
}
