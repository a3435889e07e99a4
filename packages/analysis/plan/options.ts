/** The ways in which one model's instances and batching can be set. */
import { applySettings, counted, type Model, type Repository } from "@tritonsim/core";
import { powersOfTwo } from "./batch_sizes.ts";

/** One way to set a group of fields. */
export interface Option {
  /** Its place on each axis. Options that differ on one axis are neighbours. */
  at: number[];
  /** How it differs from the present config, as `applySettings` takes it and in words. Both are empty if it does not. */
  settings: string[];
  changes: string[];
}

/** The delay that stands for no batcher. */
export const NO_BATCHER = -1;

/** The preferred size that stands for none, and the one for the several that a config lists. */
const NO_PREFERENCE = 0;
const LISTED_SIZES = -1;

const COUNTS = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32, 48, 64, 96, 128];

/** The values, with the present one among them, rising. */
function including(present: number, values: number[]): number[] {
  return [...new Set([present, ...values])].sort((a, b) => a - b);
}

/** The counts of one instance group, on a single axis. */
export function countOptions({ name, config }: Model, group: number, present: number, most: number): Option[] {
  const which = config.instance_group.length > 1 ? `[${group}]` : "";
  const counts = including(present, [most, ...COUNTS]).filter((count) => count <= most);
  return counts.map((count) => {
    if (count === present) return { at: [count], settings: [], changes: [] };
    const instances = `${counted(count, "instance")}${which && ` in group ${group}`}`;
    return {
      at: [count],
      settings: [`${name}.instance_group${which}.count=${count}`],
      changes: [`${name}: ${instances}, from ${present}`],
    };
  });
}

/** Whether the batcher can go: it must hold no comment and no rule of its own, and the backend must not put it back. */
function canRemoveBatcher(repository: Repository, { name, text, config }: Model): boolean {
  const batcher = config.dynamic_batching;
  if (!batcher || batcher.preserve_ordering || batcher.priority_levels > 0 || batcher.default_queue_policy)
    return false;
  const without = applySettings(repository, [`${name}.dynamic_batching=none`]).models.get(name);
  return !without?.config.dynamic_batching && without?.text.split("#").length === text.split("#").length;
}

/** Where a model's queue delay stands, and its value. A sequence batcher has one only under a named strategy. */
function delayOf({ config: { dynamic_batching: dynamic, sequence_batching: sequence } }: Model) {
  const batcher = dynamic ?? sequence?.oldest ?? sequence?.direct;
  const block = sequence ? `sequence_batching.${sequence.oldest ? "oldest" : "direct"}` : "dynamic_batching";
  return { field: `${block}.max_queue_delay_microseconds`, us: batcher?.max_queue_delay_microseconds ?? NO_BATCHER };
}

/** What a model's batching may be set to. Present values are always allowed, but for the max batch. */
export interface BatchingRanges {
  maxBatches: number[];
  /** Empty to leave the delay, and whether there is a batcher, alone. */
  delaysUs: number[];
  variesPreferred: boolean;
}

/** A model's batching, on the axes of max batch, queue delay and preferred size. */
export function batchingOptions(repository: Repository, model: Model, ranges: BatchingRanges): Option[] {
  const { name, config, written } = model;
  const delay = delayOf(model);
  const listed = written.dynamic_batching?.preferred_batch_size ?? [];
  const preferred = listed.length > 1 ? LISTED_SIZES : (listed[0] ?? NO_PREFERENCE);
  const option = (maxBatch: number, delayUs: number, size: number): Option => {
    const result: Option = { at: [maxBatch, delayUs, size], settings: [], changes: [] };
    const change = (setting: string, words: string) => {
      result.settings.push(`${name}.${setting}`);
      result.changes.push(`${name}: ${words}`);
    };
    if (maxBatch !== config.max_batch_size)
      change(`max_batch_size=${maxBatch}`, `max batch ${maxBatch}, from ${config.max_batch_size}`);
    if (delayUs === NO_BATCHER) {
      if (delay.us !== NO_BATCHER) change("dynamic_batching=none", "no dynamic batching");
      return result;
    }
    if (delay.us === NO_BATCHER) change("dynamic_batching={}", "dynamic batching");
    const presentUs = Math.max(0, delay.us);
    if (delayUs !== presentUs)
      change(`${delay.field}=${delayUs}`, `queue delay ${delayUs / 1000} ms, from ${presentUs / 1000} ms`);
    if (size !== preferred) {
      const [value, words] = size > 0 ? [size, `preferred batch size ${size}`] : ["none", "no preferred batch size"];
      change(`dynamic_batching.preferred_batch_size=${value}`, words);
    }
    return result;
  };
  const keepsDelay = ranges.delaysUs.length === 0 || (config.sequence_batching && delay.us === NO_BATCHER);
  const delays = including(
    delay.us,
    keepsDelay ? [] : [...ranges.delaysUs, ...(canRemoveBatcher(repository, model) ? [NO_BATCHER] : [])],
  );
  const smallest = ranges.maxBatches[0] ?? 1;
  return ranges.maxBatches.flatMap((maxBatch) => {
    const kept = Math.max(0, ...listed) <= maxBatch ? preferred : NO_PREFERENCE;
    const others = [NO_PREFERENCE, ...powersOfTwo(maxBatch).filter((size) => size < maxBatch)];
    const sizes = including(kept, ranges.variesPreferred && !config.sequence_batching ? others : []);
    return delays.flatMap((delayUs) => {
      // Without a batcher a larger max batch is of no use, and with batches of 1 a delay is of none.
      if (delayUs === NO_BATCHER) {
        const isUseful = config.sequence_batching || maxBatch <= Math.max(smallest, config.max_batch_size);
        return isUseful ? [option(maxBatch, delayUs, NO_PREFERENCE)] : [];
      }
      return maxBatch === 1 && delayUs !== delay.us ? [] : sizes.map((size) => option(maxBatch, delayUs, size));
    });
  });
}
