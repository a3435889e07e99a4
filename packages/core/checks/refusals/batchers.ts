/** Batch sizes, the dynamic batcher and the response cache: `ValidateModelConfig`. */
import type { DynamicBatching, FieldPath, QueuePolicy } from "../../config/mod.ts";
import type { Model } from "../../repository/mod.ts";
import { type Finding, finder } from "../finding.ts";

const invalid = finder("error", "batcher-invalid");

function* checkPreferred(sizes: number[], most: number, at: FieldPath): Generator<Finding> {
  for (const [index, size] of sizes.entries()) {
    const path = [...at, "preferred_batch_size", index];
    if (size < 1) yield invalid(path, `Cannot use preferred batch size ${size}`, "Use 1 or more");
    else if (size > most)
      yield invalid(
        path,
        `Cannot use preferred batch size ${size}: max_batch_size is ${most}`,
        "Remove that size, or raise max_batch_size",
      );
  }
}

/** The queue policies of a batcher, with their paths. */
export function queuePolicies(batcher: DynamicBatching): { policy: QueuePolicy; at: FieldPath }[] {
  const byLevel = [...batcher.priority_queue_policy].map(([level, policy]) => ({
    policy,
    at: ["dynamic_batching", "priority_queue_policy", level],
  }));
  const policy = batcher.default_queue_policy;
  return policy ? [{ policy, at: ["dynamic_batching", "default_queue_policy"] }, ...byLevel] : byLevel;
}

function* checkPriorities(batcher: DynamicBatching): Generator<Finding> {
  const { priority_levels: levels, default_priority_level: usual } = batcher;
  const outside = (level: number) => levels > 0 && (level < 1 || level > levels);
  if (outside(usual)) {
    const message = `default_priority_level is ${usual || "not set"}, but priority_levels is ${levels}`;
    yield invalid(
      ["dynamic_batching", usual ? "default_priority_level" : "priority_levels"],
      message,
      `Set default_priority_level from 1 to ${levels}`,
    );
  }
  for (const level of [...batcher.priority_queue_policy.keys()].filter(outside)) {
    const message = `priority_queue_policy has level ${level}, but priority_levels is ${levels}`;
    yield invalid(["dynamic_batching", "priority_queue_policy", level], message, `Use a key from 1 to ${levels}`);
  }
  if (!batcher.preserve_ordering) return;
  if (levels > 1)
    yield invalid(
      ["dynamic_batching", "preserve_ordering"],
      `Cannot use preserve_ordering with ${levels} priority_levels`,
      "Remove one of the two",
    );
  for (const { policy, at } of queuePolicies(batcher)) {
    if (policy.timeout_action !== "DELAY" || policy.default_timeout_microseconds === 0) continue;
    yield invalid(
      [...at, "timeout_action"],
      "Cannot use timeout_action DELAY with preserve_ordering",
      "Use REJECT, or remove preserve_ordering",
    );
  }
}

/** Checks a model's batch size, its dynamic batcher and its cache. */
export function* checkBatchers({ config }: Model): Generator<Finding> {
  const { max_batch_size: most, dynamic_batching: dynamic, sequence_batching: sequence } = config;
  if (most < 0)
    yield invalid(["max_batch_size"], `max_batch_size is ${most}`, "Use 0 for a model that does not batch, or more");
  yield* checkPreferred(dynamic?.preferred_batch_size ?? [], most, ["dynamic_batching"]);
  yield* checkPreferred(sequence?.oldest?.preferred_batch_size ?? [], most, ["sequence_batching", "oldest"]);
  if (dynamic) yield* checkPriorities(dynamic);
  const rival = sequence
    ? "sequence_batching"
    : config.model_transaction_policy?.decoupled && "a decoupled model_transaction_policy";
  if (config.response_cache?.enable && rival)
    yield invalid(["response_cache"], `Cannot use response_cache with ${rival}`, "Remove response_cache");
}
